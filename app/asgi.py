"""The ASGI application: the API and the dashboard, behind one gate."""

import gc
import sys

from app.api.gate import Gate
from app.api.server import ROUTERS, create_api
from app.dashboard.site import mount_dashboard
from app.logs import configure_logging
from app.processes import end_with_parent
from app.serving.runtime import Runtime
from app.settings import Settings, load_settings
from app.store.database import Database

SWITCH_SECONDS = 0.0005
YOUNG_OBJECTS = 10_000
"""Between garbage collections. With Python's 700, each would go through all the requests that are waiting."""


def create_app(settings: Settings, database: Database) -> Gate:
    runtime = Runtime(settings, database)
    app = create_api(runtime)
    mount_dashboard(app)
    return Gate(app, ROUTERS, runtime)


def app_from_environment() -> Gate:
    """What each of uvicorn's processes calls."""
    end_with_parent()
    settings = load_settings()
    configure_logging(settings.log_format)
    assert settings.database_url, "`kith serve` sets it"
    database = Database(settings.database_url.get_secret_value(), settings.erasure_secret.get_secret_value())
    app = create_app(settings, database)
    sys.setswitchinterval(SWITCH_SECONDS)  # A thread that scores a list must not keep the event loop waiting.
    gc.freeze()  # Otherwise each full collection walks every module, for 100 ms.
    gc.set_threshold(YOUNG_OBJECTS)
    return app
