"""The experiment spec: its model, and how it is read from a file, a bundled name or a dict."""

import glob
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import PydanticUndefined

from scenefit.errors import SpecError
from scenefit.interfaces import registry
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.component import Component, class_and_settings, walk
from scenefit.interfaces.source import Source
from scenefit.interfaces.validation import explain, model_of, place, refusal, validate

SAVED_SPEC = "experiment.json"
"""What a result folder calls its spec."""
MAX_SPEC_BYTES = 20_000_000
MAX_ANALYSES = 1000
JSON_RULES = 'JSON takes straight "double" quotes and decimal points, and no comments or trailing commas'


class Experiment(BaseModel):
    """A source of scenes, and the analyses to run on each.

    Parameters
    ----------
    analyses : sequence of Analysis, dict or str
        What to measure. Their names must differ.
    source : Source, dict or str, optional
        Where scenes come from. Scenes passed from Python need none.
    description : str
        What the experiment is for. Its first line is the report's title.
    pictures : bool
        Whether the results hold small pictures of the scenes.
    version : int
        The version of the spec's format.

    Examples
    --------
    >>> Experiment(source="images", analyses=["contrast"]).analyses[0].name
    'contrast'
    """

    model_config = Component.model_config

    version: Literal[1] = Field(1, description="The version of the spec's format.")
    description: str = Field("", max_length=10_000, description="What the experiment is for. It changes no result.")
    source: Source | None = Field(None, description="Where scenes come from. Scenes passed from Python need none.")
    analyses: tuple[Analysis, ...] = Field(description="What to measure. Their names must differ.")
    pictures: bool = Field(
        True, description="Whether the results hold small pictures of the scenes. Say false for a private collection."
    )

    @field_validator("analyses", mode="after")
    @classmethod
    def _distinct(cls, analyses: tuple[Analysis, ...]) -> tuple[Analysis, ...]:
        if not 1 <= len(analyses) <= MAX_ANALYSES:
            raise ValueError(f"expected 1 to {MAX_ANALYSES} analyses, not {len(analyses)}")
        if problem := _repeated_names([analysis.name for analysis in analyses]):
            raise ValueError(problem)
        return analyses


ExperimentLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Experiment
SourceLike: TypeAlias = str | Mapping[str, Any] | Source


def resolve(
    experiment: ExperimentLike,
    paths: Sequence[str | os.PathLike[str]] = (),
    source: SourceLike | Literal[False] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    from_python: bool = False,
) -> Experiment:
    """Validate a spec, reporting all its errors at once.

    Parameters
    ----------
    experiment : str, path, dict or Experiment
        A bundled name, a spec's file, or the spec itself.
    paths : sequence of paths
        Replace the source's own.
    source : str, dict, Source or False, optional
        Replaces the spec's source. False drops it.
    overrides : mapping, optional
        Values by their dotted place.
    from_python : bool
        Whether the scenes are passed from Python. The source then reads no files, and only its settings apply.

    Returns
    -------
    Experiment
    """
    document, folder, problems = _read(experiment)
    document.pop("$schema", None)
    if source is False:
        document["source"] = None
    elif source is not None or paths:
        document["source"] = _source_document(document.get("source"), source, paths)
    if from_python:
        is_asked_for = bool(source) or any(_steps(dotted)[0] == "source" for dotted in overrides or ())
        document["source"] = _adopting_source(document.get("source"), is_asked_for)
    for dotted, value in (overrides or {}).items():
        try:
            document = _with_value(document, Experiment, _steps(dotted), value)
        except LookupError as error:
            problems.append(f"{dotted}: cannot be set, since {error.args[0]}")
    try:
        resolved = Experiment.model_validate(document, context={"folder": folder})
    except ValidationError as error:
        problems += [*explain(error, Experiment, document), *_hidden_by(error, document)]
    if problems:
        raise refusal(str(experiment) if isinstance(experiment, str | os.PathLike) else "the spec", problems)
    if folder and not paths and Path(str(experiment)).name == SAVED_SPEC:
        _refuse_lost_inputs(resolved, folder)
    return resolved


def named_paths(parameters: Any) -> list[Path]:
    """The files, folders and patterns that an experiment, or any part of one, names."""
    return [value for value in walk(parameters) if isinstance(value, Path)]


def setting_paths(experiment: Experiment) -> list[Path]:
    """The `named_paths` other than the source's inputs, such as a mask for all scenes."""
    settings = [value for name, value in experiment.source or () if name != "paths"]
    return named_paths([settings, experiment.analyses])


def spec_file(experiment: ExperimentLike) -> Path | None:
    """The file that a spec is read from, if it has one."""
    return locate(experiment)[0] if isinstance(experiment, str | os.PathLike) else None


def resolve_source(source: SourceLike, paths: Sequence[str | os.PathLike[str]] = ()) -> Source:
    """Validate a source alone. `paths` replace its own."""
    return validate(Source, _source_document(None, source, paths))


def locate(name: str | os.PathLike[str]) -> tuple[Path, Path | None]:
    """A spec's file, and the folder that its paths start from: None, the working folder, for a bundled one."""
    bundled = registry.installed().experiments
    if isinstance(name, str) and name in bundled:
        return bundled[name], None
    path = Path(name).expanduser()
    if path.is_dir():
        raise SpecError(f"{name} is a folder; name a JSON spec or a bundled experiment first, and then the inputs")
    if not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise SpecError(f"there is no spec file {name}")
        raise registry.installed().unknown("experiment", str(name), bundled)
    return path, path.absolute().parent.resolve()


def _refuse_lost_inputs(experiment: Experiment, folder: Path) -> None:
    for path in getattr(experiment.source, "paths", ()):
        if not os.path.lexists(path) and not any(glob.iglob(str(path), recursive=True)):  # noqa: PTH207
            raise SpecError(
                f"the input {path} is not there. This spec's paths start from {folder}; if that folder "
                "or the inputs were moved, name the inputs after the spec"
            )


def _read(experiment: ExperimentLike) -> tuple[dict[str, Any], Path | None, list[str]]:
    if isinstance(experiment, Experiment | Mapping):
        return dict(experiment), None, []
    if not isinstance(experiment, str | os.PathLike):
        raise SpecError(f"expected a bundled name, a path, a dict or an Experiment, not {type(experiment).__name__}")
    path, folder = locate(experiment)
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise SpecError(f"{path} is past the limit of {MAX_SPEC_BYTES // 10**6} MB for a spec")
        document = json.loads(path.read_bytes(), object_pairs_hook=_Object)
        if not isinstance(document, dict):
            raise SpecError(f'{path} must hold one JSON object, with "source" and "analyses"')
        return dict(document), folder, list(_repeated_keys(document, ()))
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1][max(error.colno - 40, 0) : error.colno + 40].strip()
        cure = "Write / or \\\\ in paths" if "escape" in error.msg else JSON_RULES
        raise SpecError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. {cure}.\n  {line}"
        ) from None
    except UnicodeDecodeError:
        raise SpecError(f"{path} is not UTF-8 text; a spec is a JSON file saved as UTF-8") from None
    except (OSError, RecursionError) as error:
        raise SpecError(f"cannot read {path}: {error}") from None


class _Object(dict[str, Any]):
    """A JSON object that remembers its repeated keys, of which `json` would silently keep the last."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        counts = Counter(key for key, _ in pairs) if len(self) < len(pairs) else {}
        self.repeated = [key for key, count in counts.items() if count > 1]


def _repeated_keys(node: Any, steps: tuple[str | int, ...]) -> Iterator[str]:
    for key in getattr(node, "repeated", ()):
        yield f"{place((*steps, key))}: this key is repeated; keep one"
    for step, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            yield from _repeated_keys(child, (*steps, step))


def _repeated_names(names: list[str]) -> str:
    # Names become file names, which some systems compare without case.
    counts = Counter(name.lower() for name in names)
    repeated = ", ".join(repr(name) for name, count in counts.items() if count > 1)
    return f'more than one analysis is named {repeated}; give each its own "name"' if repeated else ""


def _hidden_by(error: ValidationError, document: Mapping[str, Any]) -> list[str]:
    """Names are compared once every analysis is valid, but users want all errors at once."""
    if not any(item["loc"][:1] == ("analyses",) and len(item["loc"]) > 1 for item in error.errors()):
        return []
    analyses = [fields for fields in map(_opened, document["analyses"]) if isinstance(fields, dict)]
    names = [fields.get("name", fields.get("type")) for fields in analyses]
    problem = _repeated_names([name for name in names if isinstance(name, str)])
    return [f"analyses: {problem}"] if problem else []


def _opened(node: Any) -> Any:
    """A fresh, editable form of a node. A component keeps its class, which need not be registered."""
    if isinstance(node, Component):
        settings = {name: getattr(node, name) for name in node.model_fields_set}
        return settings | {"type": node.type if node.family() else type(node)}
    if isinstance(node, str):
        return {"type": node}
    if isinstance(node, Mapping | BaseModel):
        return dict(node)
    return list(node) if isinstance(node, list | tuple) else node


def _source_document(own: Any, source: SourceLike | None, paths: Sequence[str | os.PathLike[str]]) -> dict[str, Any]:
    own = _opened(own) if isinstance(own, str | Mapping | Source) else {}
    document = own if source is None or source == own.get("type") else _opened(source)
    if not document or not isinstance(document, dict):
        names = ", ".join(registry.offered(Source))
        raise SpecError(f'no source is named; give the spec a "source", or pass --source with one of {names}')
    try:
        reads_paths = "paths" in class_and_settings(Source, document)[0].model_fields
    except ValueError:  # Validation will report it, along with the rest.
        return document
    if paths and not reads_paths:
        raise SpecError("this source reads no files, so it takes no inputs; leave them out, or choose another source")
    if paths:
        document["paths"] = [Path(os.path.expanduser(path)).absolute() for path in paths]  # noqa: PTH111
    elif reads_paths and "paths" in own:
        document.setdefault("paths", own["paths"])
    return document


def _adopting_source(own: Any, is_asked_for: bool) -> Any:
    """The source for scenes from Python: the spec's without its paths, or None if it has nothing to apply to them."""
    if own is None:
        if is_asked_for:
            raise SpecError('the spec has no source to set; name one, as in source="images"')
        return None
    document = _opened(own)
    try:
        model, _ = class_and_settings(Source, document)
    except SpecError:  # Validation will report it, along with the rest.
        return document
    if model.adopt is not Source.adopt:  # type: ignore[attr-defined]
        return document | {"paths": []} if "paths" in model.model_fields else document
    if is_asked_for:
        raise SpecError(
            f"the source {registry.tag(model)!r} has no settings for scenes from Python; state such things on each "
            "scene, as in Scene(image, degrees_per_pixel=0.02)"
        )
    return None


def _steps(dotted: str) -> list[str]:
    """The steps of a place such as analyses.0.name or analyses[0].name."""
    return dotted.replace("[", ".").replace("]", "").split(".")


def _with_value(node: Any, annotation: Any, steps: list[str], value: Any) -> Any:
    """A copy of `node` with `value` at the end of `steps`. A list's items go by index, or by name."""
    if not steps:
        return value
    node, step = _opened({} if node is None else node), steps[0]
    if isinstance(node, dict):
        model = model_of(annotation, node)
        field = model.model_fields.get(step) if model else None
        default = field.default if field and field.default is not PydanticUndefined else None
        return node | {step: _with_value(node.get(step, default), field and field.annotation, steps[1:], value)}
    if not isinstance(node, list):
        raise LookupError(f"{node!r} has no part {step!r}")
    names = [item.get("name", item.get("type")) if isinstance(item, dict) else None for item in map(_opened, node)]
    if step.isdecimal() and int(step) < len(node):
        index = int(step)
    elif names.count(step) == 1:
        index = names.index(step)
    else:
        raise LookupError(f"the list has no single item {step!r}; its items are numbered 0 to {len(node) - 1}")
    node[index] = _with_value(node[index], annotation, steps[1:], value)
    return node
