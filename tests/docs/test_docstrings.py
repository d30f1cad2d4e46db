"""Every public function and class has a numpydoc docstring, and every function an example.

The examples run as doctests with the rest of the suite.
"""

import importlib
import inspect
import pkgutil
import re

import pytest

import scenefit
from scenefit import interfaces, plotting, stats, testing
from scenefit_builtins import filters

FILTERS = [
    importlib.import_module(f"{filters.__name__}.{each.name}") for each in pkgutil.iter_modules(filters.__path__)
]
MODULES = [scenefit, interfaces, stats, stats.aggregation, stats.clusters, plotting, testing, *FILTERS]
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.M)


def public(module):
    """The functions and classes in `__all__`, or else those that the module defines without an underscore."""
    for name in getattr(module, "__all__", vars(module)):
        member = inspect.unwrap(getattr(module, name))  # A kernel or a cached function wraps the one that was written.
        if name.startswith("_") or not (inspect.isfunction(member) or inspect.isclass(member)):
            continue
        is_listed_and_ours = hasattr(module, "__all__") and member.__module__.startswith("scenefit")
        if is_listed_and_ours or member.__module__ == module.__name__:
            yield name, member


def sections(member):
    _, *headings_and_texts = SECTION.split(inspect.cleandoc(member.__doc__))
    return dict(zip(headings_and_texts[::2], headings_and_texts[1::2], strict=True))


def gaps_of_function(function):
    found = sections(function)
    entries = re.findall(r"^\S[^:\n]*", found.get("Parameters", ""), re.M)
    described = set(re.findall(r"\w+", " ".join(entries)))
    parameters = set(inspect.signature(function).parameters)
    if parameters - described:
        yield f"Parameters lacks {sorted(parameters - described)}"
    if described - parameters:
        yield f"Parameters names {sorted(described - parameters)}, which it does not take"
    if ">>>" not in found.get("Examples", ""):
        yield "no example"


def gaps_of_class(cls):
    found = sections(cls)
    own_fields = [name for name in inspect.get_annotations(cls) if not name.startswith("_")]
    describes_itself = issubclass(cls, scenefit.Component)  # Each setting has a description, for the spec's schema.
    if own_fields and not describes_itself and not found.keys() & {"Parameters", "Attributes", "Examples"}:
        yield "its fields are neither listed nor shown in an example"
    for name, member in vars(cls).items():
        is_method = inspect.isroutine(member) or isinstance(member, property)
        if is_method and not name.startswith(("_", "model_")) and not inspect.getdoc(getattr(cls, name)):
            yield f"{name} has no docstring"


def gaps(member):
    # A dataclass or a named tuple without a docstring is given its signature as one.
    if not member.__doc__ or member.__doc__.startswith(f"{member.__name__}("):
        return ["no docstring"]
    return gaps_of_class(member) if inspect.isclass(member) else gaps_of_function(member)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_the_public_names_are_documented(module):
    found = [f"{member.__module__}.{name}: {gap}" for name, member in public(module) for gap in gaps(member)]
    assert not found, "\n".join(found)


def test_gaps_are_found():
    def blur(image, sigma):
        """Blur a picture.

        Parameters
        ----------
        image, radius : ndarray
        """

    assert list(gaps(blur)) == [
        "Parameters lacks ['sigma']",
        "Parameters names ['radius'], which it does not take",
        "no example",
    ]
