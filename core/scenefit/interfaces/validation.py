"""Validates components, with errors that give the place in the spec and the nearest valid spelling."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scenefit.errors import SpecError, suggestion
from scenefit.interfaces.component import Component, class_and_settings, is_slot

C = TypeVar("C", bound=Component)

JSON_WORDS = {"tuple_type": "expected a list", "dict_type": "expected an object", "model_type": "expected an object"}


def validate(slot: type[C], value: Any) -> C:
    """Turn whatever a slot takes into a component, as a spec would.

    Parameters
    ----------
    slot : type
        An interface, such as `Distribution`.
    value : object
        An instance, a class, a name, a dict with a "type", or a foreign object that a component claims.

    Returns
    -------
    Component

    Raises
    ------
    SpecError
        With every wrong setting, and the nearest valid spelling.

    Examples
    --------
    >>> from scenefit import Distribution
    >>> validate(Distribution, "normal").type
    'normal'
    """
    if isinstance(value, slot):
        return value
    model, settings = class_and_settings(slot, value)
    try:
        return cast(C, model.model_validate(settings))
    except ValidationError as error:
        raise refusal(f"the {slot.__name__.lower()}", explain(error, model, settings)) from None


def refusal(what: str, problems: Sequence[str]) -> SpecError:
    """The error that lists all the problems of a spec or a component."""
    count = "an error" if len(problems) == 1 else f"{len(problems)} errors"
    return SpecError("\n  ".join([f"{what} has {count}:", *problems]))


def place(steps: Sequence[str | int]) -> str:
    """A place as `--set` takes it."""
    return ".".join(map(str, steps)) or "top level"


def explain(error: ValidationError, model: type[BaseModel], document: Any) -> list[str]:
    """One line for each wrong place. The members of a union fail at the same place, and share a line."""
    by_place: dict[str, dict[str, None]] = {}
    items = error.errors()
    for item in items:
        # Pydantic drops a list's invalid items, and then finds it too short.
        if item["type"] == "too_short" and any(_lies_within(other, item) for other in items):
            continue
        steps, keys = _follow(item, model, document)
        by_place.setdefault(place(steps), {})[_message(item, keys)] = None
    return [f"{where}: {'; or '.join(messages)}" for where, messages in by_place.items()]


def _lies_within(inner: ErrorDetails, outer: ErrorDetails) -> bool:
    depth = len(outer["loc"])
    return len(inner["loc"]) > depth and inner["loc"][:depth] == outer["loc"]


def _message(item: ErrorDetails, keys: list[str]) -> str:
    given = item["input"]
    match item["type"]:
        case "extra_forbidden":
            return f"unknown key; {suggestion(str(item['loc'][-1]), keys)}"
        case "missing":
            return "this is required"
        case "value_error" | "assertion_error":
            return str(item["ctx"]["error"])
        case "literal_error" if isinstance(given, str) and (valid := re.findall("'(.*?)'", item["ctx"]["expected"])):
            return f"unknown value {given!r}; {suggestion(given, valid)}"
    message = JSON_WORDS.get(item["type"], item["msg"].removeprefix("Input "))
    return f"{message[0].lower()}{message[1:]}, not {reprlib.repr(given)}"


def _follow(item: ErrorDetails, root: type[BaseModel], node: Any) -> tuple[list[str | int], list[str]]:
    """The steps of an error's location that are in the document, and the keys that are valid beside the last."""
    steps: list[str | int] = []
    keys: list[str] = []
    annotation: Any = root
    for position, step in enumerate(item["loc"], 1):
        if isinstance(node, list | tuple) and isinstance(step, int) and step < len(node):
            node = node[step]
        elif isinstance(node, Mapping) and step in node:
            if model := model_of(annotation, node):
                keys = list(model.model_fields)
                annotation = model.model_fields[str(step)].annotation if step in keys else None
            node = node[step]
        elif not (item["type"] == "missing" and position == len(item["loc"])):
            continue  # Pydantic's name for a member of a union.
        steps.append(step)
    return steps, keys


def model_of(annotation: Any, node: Mapping[str, Any]) -> type[BaseModel] | None:
    """The model that validates `node`, in a field so annotated."""
    if inner := get_args(annotation):
        return next(filter(None, (model_of(member, node) for member in inner)), None)
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return None
    if not (issubclass(annotation, Component) and is_slot(annotation)):
        return annotation
    try:
        return class_and_settings(annotation, node)[0]
    except SpecError:
        return None
