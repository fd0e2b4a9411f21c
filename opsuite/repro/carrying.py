"""The source files of opwatch that a script imports, as the `support` package of its bundle.

So the script judges and times with the very code that gave the result, on a machine that does not have opwatch.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_SUPPORT = Path(__file__).with_name("support")
_IMPORT = re.compile(r"^(\s*from )opsuite(?:\.repro\.support)?((?:\.\w+)* import )", re.MULTILINE)
_CARRIED_IMPORT = re.compile(r"^\s*from support((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def support_files(script: str) -> dict[str, bytes]:
    """By their path in the bundle."""
    wanted, files = [Path("__init__.py"), *_imported_by(script)], {}
    for path in wanted:
        if (name := f"support/{path.as_posix()}") not in files:
            text, needed = _carried(path)
            files[name] = text.encode()
            wanted += needed
    return files


@cache
def _carried(path: Path) -> tuple[str, list[Path]]:
    """A file's text with its imports renamed, and the files that it needs."""
    text = _IMPORT.sub(r"\1support\2", _source(path).read_text(encoding="utf-8"))
    packages = [parent / "__init__.py" for parent in path.parents]
    # What it reads from beside itself, such as a CUDA source, or finds there, as the package of ops does.
    finds_modules = path.name == "__init__.py" and "__name__" in text
    siblings = (path.with_name(each.name) for each in sorted(_source(path).parent.iterdir()) if each.is_file())
    beside = [each for each in siblings if f'"{each.name}"' in text or (finds_modules and each.suffix == ".py")]
    return text, [*packages, *beside, *_imported_by(text)]


def _imported_by(text: str) -> Iterator[Path]:
    for module, names in _CARRIED_IMPORT.findall(text):
        parts = module.split(".")[1:]
        yield from _existing([Path(*parts), *(Path(*parts, name) for name in re.findall(r"\w+", names))])


def _existing(modules: Iterable[Path]) -> Iterator[Path]:
    candidates = (path for module in modules for path in (Path(f"{module}.py"), module / "__init__.py"))
    return (path for path in candidates if _source(path).is_file())


def _source(path: Path) -> Path:
    return _SUPPORT / path if (_SUPPORT / path).is_file() else _PACKAGE / path
