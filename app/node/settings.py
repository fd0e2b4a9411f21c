"""The `OPWATCH_*` variables that only workers read."""

from pathlib import Path

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from opsuite.errors import InputError


class NodeSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPWATCH_", env_ignore_empty=True, frozen=True)

    lock_dir: Path = Path("/tmp")  # not TMPDIR, since every user's workers must agree on it
    wait_for_idle_gpu: bool = True


def load_node_settings() -> NodeSettings:
    try:
        return NodeSettings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"OPWATCH_{first['loc'][0]}".upper(), first["msg"]) from None
