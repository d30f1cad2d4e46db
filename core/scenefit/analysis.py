"""How features, detectors and distributions meet: measure each scene, combine the measurements, draw."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, model_validator

from scenefit.component import Component
from scenefit.scene import Scene
from scenefit.tables import Array, Cell, Labels, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from scenefit.results import Results


@dataclass
class Measurement:
    """What one analysis keeps of one scene. Pixels stay behind."""

    tables: dict[str, Table] = field(default_factory=dict)
    """Rows for the named result tables. The core adds the `scene` and `analysis` columns."""
    columns: dict[str, Cell] = field(default_factory=dict)
    """Cells for this scene's row of `scenes`."""
    arrays: dict[str, Array] = field(default_factory=dict)
    """Small numeric arrays, for `combine`."""


@dataclass(frozen=True)
class Measured:
    """A stored measurement, and the scene that it is of."""

    scene: str
    group: str
    columns: Labels
    """The scene's size and resolution, and the user's own columns."""
    measurement: Measurement


@dataclass
class Combined:
    """What one analysis makes of the whole collection."""

    tables: dict[str, Table] = field(default_factory=dict)
    """Rows for the named result tables. The core adds `analysis`, and `scene` stays empty."""
    columns: dict[str, Table] = field(default_factory=dict)
    """By table, further columns for the rows that `measure` gave, in streaming order. For `scenes`, one a scene."""
    arrays: dict[str, Array] = field(default_factory=dict)
    """Small numeric arrays, for drawing."""
    files: Iterable[tuple[str, bytes]] = ()
    """Further exports, as paths below the result folder with their content. May be a generator."""
    examples: Sequence[str] = ()
    """Up to a couple of dozen scenes to store previews of."""


@dataclass(frozen=True)
class Plot:
    """A figure of the report. It is saved as `figures/<analysis>-<name>`."""

    name: str
    caption: str
    figure: "Figure"


class Analysis(Component):
    """Measures, combines and draws. Only `measure` is required."""

    column_docs: ClassVar[dict[str, dict[str, str]]] = {}
    """By table, what each of this analysis's columns holds."""

    name: str = Field(
        "",
        pattern=r"^\w[\w.-]*$",
        max_length=64,
        description="Tells this analysis from the others in tables and file names. By default, its type.",
    )

    @model_validator(mode="before")
    @classmethod
    def _named_after_type(cls, fields: Any) -> Any:
        return {"name": cls.model_fields["type"].default, **fields} if isinstance(fields, dict) else fields

    @abstractmethod
    def measure(self, scene: Scene) -> Measurement:
        """Runs in a worker, on one scene."""

    def combine(self, measured: Iterable[Measured]) -> Combined:
        """Streams the measurements in scene-name order, and may do so more than once. Keep memory flat."""
        return Combined()

    def preview(self, scene: Scene) -> dict[str, Array]:
        """Small pictures of one of the `examples` that `combine` named."""
        return {}

    def statistics(self, columns: Sequence[str]) -> list[str]:
        """Which of this analysis's `scenes` columns are worth comparing and matching by default."""
        return list(columns)

    def findings(self, results: "Results") -> Iterator[str]:
        """Plain sentences, with their intervals, for the top of the report."""
        return iter(())

    def figures(self, results: "Results") -> Iterator[Plot]:
        """Drawn from the results alone. Per-scene tables other than `scenes` can be too long to load."""
        return iter(())
