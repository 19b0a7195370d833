"""What an operator can set, through KITH_* variables."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.processes import usable_cores

DEFAULT_URL = "http://127.0.0.1:8000"


def _default_data_dir() -> Path:
    """Under root, Postgres runs as another user, who cannot enter root's home."""
    return Path("/var/lib/kith") if os.geteuid() == 0 else platformdirs.user_data_path("kith")


Days = Annotated[float, Field(gt=0, le=100_000)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KITH_", env_ignore_empty=True, frozen=True)

    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=_default_data_dir)
    url: str | None = None
    api_key: SecretStr | None = None
    erasure_secret: SecretStr = SecretStr("")
    refresh_seconds: float = Field(300, ge=0, allow_inf_nan=False)
    rating_scale: Annotated[tuple[float, float] | None, NoDecode] = None
    retention_days: Annotated[dict[str, Days], NoDecode] = {}
    spam_enforcement: Literal["auto", "moderators"] = "auto"
    ready_users: int = Field(1_000_000, ge=0)
    threads: int = Field(default_factory=lambda: min(usable_cores(), 8), ge=1)
    dask_scheduler: str | None = None
    postgres_bin: Path | None = None
    log_format: Literal["auto", "text", "json"] = "auto"

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("rating_scale", mode="before")
    @classmethod
    def _read_scale(cls, scale: Any) -> Any:
        if not isinstance(scale, str):
            return scale
        ends = scale.split(",")
        if len(ends) != 2 or not float(ends[0]) < float(ends[1]):
            raise ValueError("give the lowest and the highest rating, as in 1,5")
        return ends

    @field_validator("retention_days", mode="before")
    @classmethod
    def _read_retention(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {kind.strip(): days for kind, _, days in (part.partition("=") for part in given.split(","))}
        dated = [name for name, kind in KINDS.items() if kind.dated]
        if given.keys() - dated:
            raise ValueError(f"give kinds and days, as in events=90,messages=365. The kinds are {', '.join(dated)}")
        return given

    @property
    def key_file(self) -> Path:
        """Holds the admin key that the first start made."""
        return self.data_dir / "admin.key"

    @property
    def url_file(self) -> Path:
        """Holds the address of the server on this data folder, which keeps the file locked while it runs."""
        return self.data_dir / "server.url"

    @property
    def generations_dir(self) -> Path:
        return self.data_dir / "generations"


def load_settings(**given: Any) -> Settings:
    """The environment's settings, under those `given` on the command line."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInput(f"KITH_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
