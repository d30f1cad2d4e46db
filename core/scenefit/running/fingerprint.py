"""Digests of everything that a measurement depends on: the spec, the files and the code."""

import contextlib
import dis
import functools
import hashlib
import importlib.util
import inspect
import json
import pickle
import re
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

from scenefit.interfaces.component import Component, walk
from scenefit.interfaces.source import Entry
from scenefit.scene import Scene

CODE_SUFFIXES = {".py", ".so", ".pyd", ".json", ".npy", ".npz", ".csv"}
"""Code, and the tables that may ship with it."""
IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.MULTILINE)


def digest(*items: Any) -> str:
    return hashlib.sha256(json.dumps(items, sort_keys=True, default=str).encode()).hexdigest()[:32]


def of_file(path: Path) -> tuple[Any, ...]:
    """The change time catches a file that was replaced by one of the same size and date."""
    try:
        status = path.stat()
    except OSError as error:
        return str(path), error.errno
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def of_scene(item: Entry | Scene) -> str:
    if isinstance(item, Entry):
        files = [of_file(Path(file)) for file in item.files]
        return digest(item.name, item.group, files, dict(item.detail), list(item.columns.items()))
    parts = (getattr(item, field.name) for field in fields(item) if field.init)
    return digest([_value(part) if isinstance(part, np.ndarray) else repr(part) for part in parts])


def of_named_files(parameters: Any) -> str:
    """Of the files, and the files in folders, that components' parameters name."""
    paths = [value for value in walk(parameters) if isinstance(value, Path)]
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return digest([of_file(file) for file in files if not file.is_dir()])


def of_code(experiment: BaseModel) -> str:
    """Of the core, the packages that define the experiment's components, and the local modules that those import.

    The functions in memory count too. A notebook has no file, and a module's file may have changed since its import.
    """
    return digest(_LoadedCode(experiment).found, of_packages(imports(experiment)))


def defining(experiment: BaseModel) -> set[str]:
    """The top-level modules whose files define the experiment's components, the core among them."""
    classes = {base for value in walk(experiment) if isinstance(value, Component) for base in type(value).__mro__}
    return {_top(base.__module__) for base in classes if issubclass(base, Component) and not _is_loose(base)}


def imports(experiment: BaseModel) -> set[str]:
    """Those, and the local modules that loose components use."""
    return defining(experiment) | set(filter(_is_local, _LoadedCode(experiment).imported))


def of_packages(names: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) in found:
            continue
        contents, imported = hashlib.sha256(), set()
        for file in _files(name):
            contents.update(content := file.read_bytes())
            for single, several in IMPORT.findall(content) if file.suffix == ".py" else ():
                imported.update(re.findall(r"(?:^|,)\s*(\w+)", (single or several).decode()))
        found[name] = contents.hexdigest()
        pending += filter(_is_local, imported - found.keys())
    return found


def _top(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _locations(name: str) -> list[Path]:
    """A top-level module's file, or a package's folders."""
    try:
        spec = None if name == "__main__" else importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec.origin and spec.has_location else []


def _files(name: str) -> Iterator[Path]:
    for location in _locations(name):
        found = sorted(location.rglob("*")) if location.is_dir() else [location]
        yield from (file for file in found if file.suffix in CODE_SUFFIXES and file.is_file())


def _is_local(name: str) -> bool:
    """Whether a top-level module is somebody's work in progress, as opposed to an installed library."""
    if name in sys.stdlib_module_names:
        return False
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    return any(not any(map(location.is_relative_to, libraries)) for location in _locations(name))


def _is_loose(definition: Any) -> bool:
    """Whether a class or function was made in a script, a notebook or a function call, so that no file defines it."""
    return "<locals>" in definition.__qualname__ or not _locations(_top(definition.__module__))


def _value(value: Any) -> Any:
    """JSON that stands for a piece of data, and is the same in every process."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, Path):
        return of_file(value) if value.is_file() else str(value)
    if not isinstance(value, str | bytes | int | float | tuple | None):
        with contextlib.suppress(Exception):  # A repr may leave out the data, as a DataFrame's does.
            return hashlib.sha256(pickle.dumps(value)).hexdigest()
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


class _LoadedCode:
    """The bytecode that classes reach and, for loose ones, the variables that it reads."""

    def __init__(self, experiment: BaseModel) -> None:
        self.found: list[Any] = []
        self.imported: set[str] = set()
        self._seen: dict[int, Any] = {}
        self._is_local = functools.cache(_is_local)
        for value in walk(experiment):
            if isinstance(value, Component):
                self.add(type(value))

    def add(self, value: Any, *, data: bool = False) -> None:
        if isinstance(value, property | functools.cached_property):
            value = value.fget if isinstance(value, property) else value.func
        elif not isinstance(value, ModuleType | type) and (callable(value) or isinstance(value, classmethod)):
            value = inspect.unwrap(value)
        if isinstance(value, ModuleType):
            self.imported.add(_top(value.__name__))
        elif isinstance(value, type | FunctionType):
            self._add_definition(value)
        elif data:
            self._add_data(value)

    def _add_definition(self, value: type | FunctionType) -> None:
        module = _top(value.__module__)
        if id(value) in self._seen or (module != "__main__" and module in sys.stdlib_module_names):
            return
        self._seen[id(value)] = value
        loose = _is_loose(value)
        self.imported.add(module)
        # The core is vouched for by its files, and libraries are not followed.
        if module == _top(__name__) or (_locations(module) and not self._is_local(module)):
            return
        if isinstance(value, type):
            for base in value.__bases__:
                self.add(base)
            for name, member in vars(value).items():
                generated = name.startswith(("__", "_abc_", "model_"))
                if not generated or isinstance(member, FunctionType):
                    self.add(member, data=loose)
            return
        names = self._add_code(value.__code__)
        for name in names:
            if name in value.__globals__:
                self.add(value.__globals__[name], data=loose and not name.startswith("__"))
        self.add([value.__defaults__, value.__kwdefaults__], data=loose)
        for cell in value.__closure__ or ():
            if cell != type(cell)():  # It is not empty.
                self.add(cell.cell_contents, data=loose)

    def _add_code(self, code: CodeType) -> list[str]:
        """Returns the global names that the code reads."""
        self.found += [code.co_code.hex(), code.co_names]
        names = []
        for instruction in dis.get_instructions(code):
            if instruction.opname == "LOAD_GLOBAL":
                names.append(instruction.argval)
            elif instruction.opname == "IMPORT_NAME":
                self.imported.add(_top(instruction.argval))
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                names += self._add_code(constant)
            else:
                self.found.append(_value(constant))
        return names

    def _add_data(self, value: Any) -> None:
        if isinstance(value, functools.partial):
            members = [value.func, value.args, value.keywords]
        elif inspect.ismethod(value):
            members = [value.__func__, value.__self__]
        elif isinstance(value, Mapping):
            members = [*value.keys(), *value.values()]
        elif isinstance(value, list | tuple):
            members = list(value)
        elif hasattr(value, "__dict__") and not isinstance(value, np.ndarray | Path) and _is_loose(type(value)):
            members = [type(value), vars(value)]
        else:
            self.found.append(_value(value))
            return
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self.found.append(len(members))
            for member in members:
                self.add(member, data=True)
