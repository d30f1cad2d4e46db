"""How features, detectors and distributions meet: measure each scene, combine the measurements, present them."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

from pydantic import Field, model_validator

from scenefit.errors import SceneError
from scenefit.interfaces.component import Component
from scenefit.interfaces.presenting import Column, Explanation, Finding, Plot
from scenefit.scene import Scene
from scenefit.tables import Array, Cell, Labels, Table

Results: TypeAlias = Any
"""Stands for `scenefit.Results`, which is built on this module and so cannot be imported here."""


@dataclass
class Measurement:
    """What one analysis keeps of one scene. Pixels stay behind.

    Parameters
    ----------
    tables : dict of str to table
        Rows for the named result tables, as dicts of columns. scenefit adds the columns ``scene`` and ``analysis``.
    columns : dict
        Cells for this scene's row of ``scenes``.
    arrays : dict of str to ndarray
        Small numeric arrays, for `Analysis.combine` and `Analysis.explain`.
    """

    tables: dict[str, Table] = field(default_factory=dict)
    columns: dict[str, Cell] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, table in self.tables.items() if isinstance(self.tables, dict) else ():
            if not hasattr(table, "items"):
                raise SceneError(f"{name!r} is no table; for a scene's own numbers, write Measurement(columns={{...}})")


@dataclass(frozen=True)
class Measured:
    """A stored measurement, and the scene that it is of.

    Parameters
    ----------
    scene, group : str
        The scene's name and group.
    columns : mapping
        The scene's size and resolution, and the user's own columns.
    measurement : Measurement
        What `Analysis.measure` returned.
    cluster : int
        The number of its independent unit among all the scenes, from zero. See `Analysis.cluster`.
    """

    scene: str
    group: str
    columns: Labels
    measurement: Measurement
    cluster: int = 0


@dataclass
class Combined:
    """What one analysis makes of the whole collection, beyond the summaries that every analysis gets.

    Parameters
    ----------
    tables : dict of str to table
        Rows for the named result tables. scenefit adds ``analysis``, and ``scene`` stays empty.
    columns : dict of str to table
        By table, further columns for the rows that `measure` gave, in streaming order. For ``scenes``, one a scene.
    arrays : dict of str to ndarray
        Small numeric arrays, for drawing.
    files : iterable of (str, bytes)
        Further exports, as paths below the result folder with their content. May be a generator.
    examples : sequence of str
        Up to a couple of dozen scenes to store previews of.
    described : dict of str to Column
        As `Analysis.describe`, for columns that are known only once the scenes are measured.
    """

    tables: dict[str, Table] = field(default_factory=dict)
    columns: dict[str, Table] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    files: Iterable[tuple[str, bytes]] = ()
    examples: Sequence[str] = ()
    described: dict[str, Column] = field(default_factory=dict)


class Analysis(Component):
    """Measures each scene. Only `measure` is required.

    Each column that it gives is summarised by group with intervals, drawn, and offered to `compare` and `match`.
    The other methods add to that.
    """

    column_docs: ClassVar[dict[str, dict[str, str]]] = {}
    """By table other than ``scenes``, what each of this analysis's columns holds."""
    terms: ClassVar[dict[str, str]] = {}
    """Words that its findings and figures use, such as "misfit", each with its meaning. The report lists them."""

    name: str = Field(
        "",
        pattern=r"^\w[\w.-]*$",
        max_length=64,
        description="Tells this analysis from the others in tables and file names. By default, its type.",
    )
    cluster: str | None = Field(
        None,
        max_length=200,
        description="What counts as one independent unit for intervals: `group`, one of your own columns, or `none` "
        "for each scene. By default, each folder where five or more are pooled, and otherwise each scene or film.",
    )

    @model_validator(mode="before")
    @classmethod
    def _named_after_type(cls, fields: Any) -> Any:
        return {"name": cls.model_fields["type"].default, **fields} if isinstance(fields, dict) else fields

    @abstractmethod
    def measure(self, scene: Scene) -> Measurement:
        """Measure one scene. This runs in a worker."""

    def describe(self) -> Mapping[str, Column]:
        """Say what the columns of ``scenes`` hold. One that is left out is known by its name and its cells."""
        return {}

    def combine(self, measured: Iterable[Measured]) -> Combined:
        """Stream the measurements in scene-name order, more than once if need be. Keep memory flat."""
        return Combined()

    def preview(self, scene: Scene) -> dict[str, Array]:
        """Make small pictures of one of the `examples` that `combine` named."""
        return {}

    def findings(self, results: Results) -> Iterator[Finding | str]:
        """Answer the study's questions. Without any, the report gives the median of each main column."""
        return iter(())

    def notes(self, results: Results) -> Iterator[str]:
        """Say what was left out or should be borne in mind, a sentence at a time."""
        return iter(())

    def figures(self, results: Results) -> Iterator[Plot]:
        """Draw from the results alone. Per-scene tables other than ``scenes`` can be too long to load."""
        return iter(())

    def explain(self, results: Results, scene: str) -> Explanation:
        """Show one scene's results. A report asks this of up to 2,000 scenes, so keep it to a millisecond or two."""
        return Explanation()

    def methods_used(self, results: Results) -> str:
        """Give the Methods text for what this run did. Override it where that depends on the scenes."""
        return self.methods()
