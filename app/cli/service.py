"""`kith serve` and `kith worker`."""

from pathlib import Path
from typing import Annotated

import typer

from app.processes import limit_threads, require_system_libraries, use_one_blas_thread, work_in_background

DataDir = Annotated[Path | None, typer.Option(help="The data folder. Default: KITH_DATA_DIR.", show_default=False)]


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Serve a generated world, apart from your data.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    data_dir: DataDir = None,
    processes: Annotated[int, typer.Option(min=1, help="API processes. They share the models' memory.")] = 1,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave refreshes to a `kith worker`.")] = False,
) -> None:
    """Run the API, the worker and, unless KITH_DATABASE_URL is set, a Postgres in the data folder."""
    require_system_libraries()
    use_one_blas_thread()
    from app.cli.launch import launch
    from app.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    limit_threads(settings.threads)
    if demo:
        settings = settings.model_copy(update={"data_dir": settings.data_dir / "demo", "database_url": None})
    launch(settings, host, port, processes=processes, worker=not no_worker, demo=demo)


def worker(data_dir: DataDir = None) -> None:
    """Run the refresh worker alone. Of several, one works and the others stand by."""
    require_system_libraries()
    use_one_blas_thread()
    work_in_background()
    from app.cli.deployment import make_data_dir, open_database
    from app.logs import configure_logging
    from app.settings import load_settings
    from app.store.migrate import migrate
    from app.training.worker import Worker

    settings = load_settings(data_dir=data_dir)
    limit_threads(settings.threads)
    configure_logging(settings.log_format)
    make_data_dir(settings.data_dir)
    database = open_database(settings)
    migrate(database)
    Worker(settings, database).run_forever()
