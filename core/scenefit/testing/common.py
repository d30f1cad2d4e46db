"""What every check shares."""

import dataclasses
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from scenefit.interfaces import registry
from scenefit.interfaces.component import Component
from scenefit.interfaces.detector import Mask

T = TypeVar("T")


def check_component(component: Component) -> None:
    """Check that a component has a tag and words for Methods, and survives JSON and pickling.

    Every other check begins with this one.

    Parameters
    ----------
    component : Component
        An instance.

    Raises
    ------
    AssertionError
        With the rule that it breaks.

    Examples
    --------
    >>> from scenefit_builtins.features import Steered
    >>> check_component(Steered(sigma=2))
    """
    model = type(component)
    require(
        component.type in (registry.members(model) or [registry.tag(model)]),
        f'{model.__name__} needs a tag with a default, such as `type: Literal["mine"] = "mine"`',
    )
    survives(component, "a round trip through JSON", lambda it: model.model_validate_json(it.model_dump_json()))
    survives(component, "pickling, which takes it to the workers", pickled)
    require(isinstance(component.methods(), str), "methods() must return text")


def require(holds: Any, rule: str) -> None:
    """Raise the `rule` unless it holds. Unlike `assert`, this works under ``python -O``."""
    if not holds:
        raise AssertionError(rule)


def pickled(value: T) -> T:
    """Send a value as it would travel to a worker."""
    return pickle.loads(cloudpickle.dumps(value))


def survives(value: T, journey: str, travel: Callable[[T], T]) -> None:
    """Require that a value comes back unchanged from a `journey`."""
    try:
        arrived = travel(value)
    except Exception as error:
        raise AssertionError(f"{value!r} does not survive {journey}: {error}") from error
    require(arrived == value, f"{value!r} comes back from {journey} as {arrived!r}")


def same(first: Any, second: Any) -> bool:
    """Equality through dataclasses, containers and arrays, with NaN equal to itself."""

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(opened, value))
        return vars(value) if dataclasses.is_dataclass(value) or isinstance(value, Mask) else value

    try:
        np.testing.assert_equal(opened(first), opened(second))
    except AssertionError:
        return False
    return True
