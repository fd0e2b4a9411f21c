"""What only workers are told: their `OPWATCH_*` variables, and the Python environments of `--env NAME=PYTHON`."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.rules.names import DEFAULT_ENVIRONMENT
from opsuite.errors import InputError
from opsuite.spec.schema import brief


class NodeSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OPWATCH_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    lock_dir: Path = Path("/tmp")  # not TMPDIR, since every user's workers must agree on it
    """The folder for GPU locks. All workers that see the same GPU must share it, even across containers."""
    wait_for_idle_gpu: bool = True
    """Whether to wait until no other process uses the GPU. Turn this off for a desktop's GPU."""


def load_node_settings() -> NodeSettings:
    try:
        return NodeSettings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"OPWATCH_{first['loc'][0]}".upper(), first["msg"]) from None


_OPTION = re.compile(r"([A-Za-z0-9][\w.+-]{0,63})=(.+)", re.ASCII)


def parse_pythons(options: Iterable[str]) -> dict[str, str]:
    """Parse the `--env` options into a mapping from each environment's name to its interpreter."""
    pythons: dict[str, str] = {}
    for option in options:
        if not (parts := _OPTION.fullmatch(option)):
            raise InputError("--env", f"{brief(option)} is not of the form cudnn-9.20=/opt/next/bin/python")
        name, python = parts.groups()
        if name == DEFAULT_ENVIRONMENT or name in pythons:
            raise InputError("--env", f"there already is an environment named {name}")
        if not (found := shutil.which(Path(python).expanduser())):
            raise InputError("--env", f"{python} is not a program; give the environment's bin/python")
        pythons[name] = str(Path(found).absolute())  # not resolved: that would lead out of a virtual environment
    return pythons
