"""Settings, read from `OPWATCH_*` variables."""

import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.rules.names import MAIN_TRACK, Name
from opsuite.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPWATCH_", env_ignore_empty=True, allow_inf_nan=False, frozen=True)

    data: Path = Path(".opwatch")
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    known_issues: Path | None = None
    lease_seconds: float = Field(60, ge=1, le=86_400)
    case_timeout_seconds: float = Field(120, gt=0, le=86_400)
    archive_after_days: float = Field(30, ge=0, le=36_500)  # of a side track's idleness; 0 is never
    thin_after_days: float = Field(0, ge=0, le=36_500)  # of a result's age; 0 is never
    worker_name: Name = Field(default_factory=socket.gethostname)
    notify_urls: SecretStr = SecretStr("")  # Apprise URLs, space-separated
    notify_tracks: str = MAIN_TRACK  # shell patterns, space-separated
    public_url: HttpUrl | None = None  # where browsers reach the server, with any sub-path
    host: str = "127.0.0.1"  # the address that the server listens on
    auth: Literal["token"] | None = None  # demand tokens on loopback too
    public_reads: bool = False  # where tokens are demanded, let anyone read

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def demands_tokens(self) -> bool:
        return self.auth == "token" or not self.on_loopback

    @property
    def public_address(self) -> str:
        return str(self.public_url or "").rstrip("/")

    @property
    def root_path(self) -> str:
        return urlsplit(self.public_address).path

    @property
    def embedded_database(self) -> Path:
        return self.data.absolute() / "opwatch.db"

    @property
    def embedded_broker(self) -> Path:
        return self.data.absolute() / "broker.db"

    @property
    def pulse_seconds(self) -> float:
        """How often leases are renewed and swept. A worker can miss two renewals and keep its job."""
        return min(self.lease_seconds / 4, 5)


def is_loopback(host: str) -> bool:
    """Names are never looked up: whoever owns one can point it at 127.0.0.1."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def load_settings(**overrides: Any) -> Settings:
    """The settings, with those command-line options that were given laid over them."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"OPWATCH_{first['loc'][0]}".upper(), first["msg"]) from None
