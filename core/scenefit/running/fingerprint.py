"""Digests of everything that a measurement depends on: the scene, the files that the spec names, and the code.

A digest that changes needlessly costs some time, but one that fails to change gives a stale result. In doubt, change.
"""

import dataclasses
import functools
import hashlib
import importlib.util
import io
import json
import re
import site
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from scenefit.interfaces import registry
from scenefit.interfaces.component import Component, walk
from scenefit.interfaces.source import Entry
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment

CODE_SUFFIXES = {".py", ".so", ".pyd", ".json", ".npy", ".npz", ".csv"}
"""Code, and the tables that may ship with it."""
IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.MULTILINE)
GENERATED_MEMBERS = ("__", "_abc_", "model_")
"""How the names start that Python and pydantic add to a class."""

_import_tokens: dict[int, tuple[object, str]] = {}


def digest(*items: Any) -> str:
    """A short text that changes with any of some JSON data."""
    return hashlib.sha256(json.dumps(items, sort_keys=True, default=str).encode()).hexdigest()[:32]


def of_file(path: Path) -> tuple[Any, ...]:
    """A file's place, size and times. The change time catches a replacement of the same size and date."""
    try:
        status = path.stat()
    except OSError as error:
        return str(path), error.errno
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def of_named_files(paths: Iterable[Path]) -> str:
    """A digest of some files, and of the files in some folders."""
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return digest([of_file(file) for file in files if not file.is_dir()])


def of_entry(entry: Entry, files: list[tuple[Any, ...]]) -> str:
    """A digest of an entry, given `of_file` of its files."""
    return digest(entry.name, entry.group, files, dict(entry.detail), list(entry.columns.items()))


def of_scene(scene: Scene, fields: Iterable[str] = ()) -> str:
    """A digest of some of a scene's fields: by default, its pixels and all else that it was made with."""
    names = fields or (field.name for field in dataclasses.fields(scene) if field.init)
    values = (getattr(scene, name) for name in names)
    return digest([_of_array(value) if isinstance(value, np.ndarray) else repr(value) for value in values])


@dataclasses.dataclass(frozen=True)
class Code:
    """The code that an experiment runs.

    Attributes
    ----------
    packages : dict of str to str
        By top-level module, a digest of its files. These are the packages that define the components, the core among
        them, and the local modules that they import. Installed libraries, such as NumPy, are left out.
    in_memory : str
        A digest of the components that no file defines, as cloudpickle would send them to a worker. That takes in the
        functions and variables of a script or notebook that they use.
    """

    packages: dict[str, str]
    in_memory: str

    @classmethod
    def of(cls, experiment: Experiment) -> "Code":
        """Find an experiment's code."""
        pickler = _StablePickler(pickled := io.BytesIO())
        try:
            pickler.dump([type(value) for value in walk(experiment) if isinstance(value, Component)])
            in_memory = hashlib.sha256(pickled.getbuffer()).hexdigest()
        except Exception:  # What cannot be pickled cannot be vouched for.
            in_memory = uuid.uuid4().hex
        local = filter(_is_local, pickler.possible_modules)
        return cls(of_packages({*defining_packages(experiment), *local}), in_memory)

    def digest(self) -> str:
        """A digest of all of it."""
        return digest(self.packages, self.in_memory, [_imports_if_edited(name) for name in sorted(self.packages)])


def defining_packages(experiment: Experiment) -> set[str]:
    """The top-level modules whose files define the experiment's components, the core among them."""
    return {_top(cls.__module__) for cls in _classes_in_files(experiment)}


def is_patched(experiment: Experiment) -> bool:
    """Whether a script or notebook has replaced some of a component's code. A worker would import the original."""
    return any(
        _home(function) == "__main__" for cls in _classes_in_files(experiment) for _, function in _functions(cls)
    )


def of_packages(names: Iterable[str]) -> dict[str, str]:
    """By name, a digest of the files of each of these top-level modules, and of the local ones that they import."""
    found: dict[str, str] = {}
    pending = set(names)
    while pending:
        name = pending.pop()
        contents, imported = hashlib.sha256(), set[str]()
        for file in _files(name):
            contents.update(content := file.read_bytes())
            if file.suffix == ".py":
                imported.update(_imported_by(content))
        found[name] = contents.hexdigest()
        pending.update(filter(_is_local, imported - found.keys()))
    return found


class _StablePickler(cloudpickle.Pickler):
    """Pickles the same code to the same bytes in every process, and notes the modules that it may use.

    Its pickles are for hashing. They cannot be loaded.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.possible_modules: set[str] = set()
        self._classes_seen: set[type] = set()

    def persistent_id(self, value: Any) -> Any:
        """What to pickle in the place of a value, or None for the value itself."""
        if isinstance(value, ModuleType):
            self.possible_modules.add(_top(value.__name__))
        elif isinstance(value, CodeType):  # A function may import a module by any name that it mentions.
            self.possible_modules.update(map(_top, value.co_names))
        elif isinstance(value, type | FunctionType):
            self.possible_modules.add(_top(value.__module__))
            return self._class_contents(value) if isinstance(value, type) else None
        elif isinstance(value, set | frozenset):  # Their order differs from process to process.
            return sorted(value, key=repr)
        elif isinstance(value, Path):
            return of_file(value) if value.is_file() else str(value)
        elif isinstance(value, functools.cached_property):  # It holds a lock.
            return [value.func]
        elif callable(value) and hasattr(value, "py_func"):  # A Numba kernel has a random identifier.
            return [value.py_func]
        return None

    def _class_contents(self, cls: type) -> Any:
        """cloudpickle would give a class from a script a random identifier, and pickle pydantic's caches with it."""
        if cls in self._classes_seen:
            return f"{cls.__module__}.{cls.__qualname__}"
        self._classes_seen.add(cls)
        if _has_file(cls):
            return [cls.__module__, cls.__qualname__, _constants(cls.__module__), _patches(cls)]
        members = {
            name: member
            for name, member in vars(cls).items()
            if isinstance(member, FunctionType | classmethod | staticmethod | property)
            or not name.startswith(GENERATED_MEMBERS)
        }
        return [cls.__qualname__, cls.__bases__, members, vars(cls).get("__private_attributes__")]


def _patches(cls: type) -> list[Any]:
    """What a script or notebook may have changed in a component's classes and their modules, which no file shows."""
    found: list[Any] = []
    for base in _component_classes(cls):
        own = [item for item in vars(base).items() if not item[0].startswith(GENERATED_MEMBERS)]
        found += [item for item in own if isinstance(item[1], int | float | str)]
        for name, function in _functions(base):
            home = _home(function)
            if home != _top(base.__module__) and (home == "__main__" or _is_local(home)):
                found.append((name, function))
    return found


def _classes_in_files(experiment: Experiment) -> set[type]:
    components = (value for value in walk(experiment) if isinstance(value, Component))
    return {cls for component in components for cls in _component_classes(type(component))}


def _component_classes(cls: type) -> list[type]:
    """Those of a class and its bases that are components, and that a file defines."""
    return [base for base in cls.__mro__ if issubclass(base, Component) and _has_file(base)]


def _functions(cls: type) -> Iterator[tuple[str, FunctionType]]:
    """The functions that a class and its module hold at present, by name."""
    module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    for name, member in [*vars(cls).items(), *module.items()]:
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, classmethod | staticmethod):
            member = member.__func__
        if isinstance(member, FunctionType):
            yield name, member


def _home(function: FunctionType) -> str:
    """The top-level module in which a function was written. Its `__module__` may be that of one which it wraps."""
    return _top(function.__globals__.get("__name__") or "__main__")


def _constants(module: str) -> str:
    """A local module's plain variables, which a notebook may have set."""
    if module not in sys.modules or not _is_local(_top(module)):
        return ""
    variables = vars(sys.modules[module]).items()
    return repr([item for item in variables if isinstance(item[1], int | float | str) and item[0][:2] != "__"])


def _imports_if_edited(package: str) -> list[str]:
    """Nothing, unless a package's files were edited while this process ran.

    Its modules may then be older than their files, so the digest also goes by which import of each is loaded.
    """
    if not any(registry.IMPORTED_AT < file.stat().st_mtime <= time.time() for file in _files(package)):
        return []
    # Each import or reload makes a new spec. They are kept, so that no other can get the same id.
    specs = [getattr(module, "__spec__", None) for name, module in sys.modules.copy().items() if _top(name) == package]
    return sorted(_import_tokens.setdefault(id(spec), (spec, uuid.uuid4().hex))[1] for spec in specs)


def _of_array(array: np.ndarray) -> list[Any]:
    return [array.dtype.str, array.shape, hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()]


def _imported_by(source: bytes) -> Iterator[str]:
    """The top-level modules that Python source imports."""
    for after_from, after_import in IMPORT.findall(source):
        yield from re.findall(r"(?:^|,)\s*(\w+)", (after_from or after_import).decode())


def _top(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _locations(name: str) -> list[Path]:
    """A top-level module's file, or a package's folders. Empty for a script or a notebook."""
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
        # A bare folder can be imported too, but one that is named like a variable is more likely to hold results.
        suffixes = CODE_SUFFIXES if location.is_file() or (location / "__init__.py").exists() else {".py"}
        yield from (file for file in found if file.suffix in suffixes and file.is_file())


def _is_local(name: str) -> bool:
    """Whether a top-level module is somebody's work in progress, as opposed to an installed library."""
    if name in sys.stdlib_module_names:
        return False
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    return any(not any(map(location.is_relative_to, libraries)) for location in _locations(name))


def _has_file(cls: type) -> bool:
    """Whether a module defines a class, as opposed to a script, a notebook or a call to a function."""
    module = _top(cls.__module__)
    is_built_in = module != "__main__" and module in sys.stdlib_module_names
    return is_built_in or ("<locals>" not in cls.__qualname__ and bool(_locations(module)))
