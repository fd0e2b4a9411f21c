"""Settings, read from `OPWATCH_*` variables. The text under each becomes its entry in docs/settings.md."""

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
    model_config = SettingsConfigDict(
        env_prefix="OPWATCH_", env_ignore_empty=True, allow_inf_nan=False, frozen=True, use_attribute_docstrings=True
    )

    data: Path = Path(".opwatch")
    """The folder for SQLite's files."""
    database_url: str | None = Field(None, repr=False)
    """A `postgresql://` or `sqlite:///` URL. Without one, the database is in the data folder."""
    broker_url: str | None = Field(None, repr=False)
    """A `redis://` URL. Without one, the queue is in the data folder."""
    known_issues: Path | None = None
    """A file of known issues, which is applied to each result as it is stored."""
    lease_seconds: float = Field(60, ge=1, le=86_400)
    """How long a silent worker keeps its job and counts as alive."""
    case_timeout_seconds: float = Field(120, gt=0, le=86_400)
    """How long one call of a kernel, or building one plan, may take on a worker."""
    archive_after_days: float = Field(30, ge=0, le=36_500)
    """How long a track other than `main` may be idle before it is archived. 0 means never."""
    thin_after_days: float = Field(0, ge=0, le=36_500)
    """The age at which old results are thinned out. 0 means never."""
    worker_name: Name = Field(default_factory=socket.gethostname)
    """A name that is unique to this machine. The default is its host name."""
    notify_urls: SecretStr = SecretStr("")
    """The Apprise URLs that receive alerts, separated by spaces."""
    notify_tracks: str = MAIN_TRACK
    """The tracks whose alerts are sent, as shell patterns separated by spaces."""
    public_url: HttpUrl | None = None
    """The address at which browsers reach the server, including any path. Any but a loopback one requires tokens."""
    host: str = "127.0.0.1"
    """The address that `opwatch serve` listens on. Any but a loopback address requires tokens."""
    auth: Literal["token"] | None = None
    """Set this to `token` to require a token of your own account too."""
    public_reads: bool = False
    """Whether anyone may read where tokens are required."""

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def demands_tokens(self) -> bool:
        """Whether everyone needs a token. Otherwise the account that started the server needs none."""
        is_behind_proxy = self.public_url and not is_loopback(urlsplit(self.public_address).hostname or "")
        return self.auth == "token" or not self.on_loopback or bool(is_behind_proxy)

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
    def up_lock(self) -> Path:
        return self.data.absolute() / "up.lock"

    @property
    def pulse_seconds(self) -> float:
        """How often leases are renewed and swept. A worker can miss two renewals and keep its job."""
        return min(self.lease_seconds / 4, 5)


def is_loopback(host: str) -> bool:
    """Whether this is a loopback address or `localhost`.

    Names are never resolved, as anyone can point one at 127.0.0.1.
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def load_settings(**overrides: Any) -> Settings:
    """Read the settings from the environment. Command-line options that were given override them."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"OPWATCH_{first['loc'][0]}".upper(), first["msg"]) from None
