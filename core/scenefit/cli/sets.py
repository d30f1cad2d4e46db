"""`scenefit compare` and `scenefit match`. Each imports what it needs, so that `--help` answers at once."""

import itertools
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from scenefit.sets.answer import Answer

First = Annotated[Path, typer.Argument(metavar="A", help="A result folder.")]
Second = Annotated[Path | None, typer.Argument(metavar="B", help="Another, from the same spec. Or use --groups.")]
Groups = Annotated[tuple[str, str] | None, typer.Option(metavar="A B", help="The two sets are these groups.")]
Statistics = Annotated[
    list[str] | None,
    typer.Option(
        "--statistic",
        "-s",
        metavar="NAME",
        help="A column of scenes.csv, or a pattern such as 'gamma_*'. Repeatable. [default: the analyses' choice]",
    ),
]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="DIR", help="For the tables and figures. [default: a new folder]")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names in the folder.")]


class GroupsCommand(TyperCommand):
    """A command that has the option ``--groups``."""


def add_commands(app: typer.Typer) -> None:
    """Give the command line `compare` and `match`."""
    for command in (compare, match):
        app.command(cls=GroupsCommand)(command)


def compare(
    a: First,
    b: Second = None,
    groups: Groups = None,
    statistics: Statistics = None,
    paired: Annotated[
        bool | None,
        typer.Option(
            "--paired/--unpaired", help="Pair scenes by the column `pair`, or by name. [default: if all have a `pair`]"
        ),
    ] = None,
    pair_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Pair scenes by this column.")] = None,
    margin: Annotated[float, typer.Option(metavar="SD", help="Differences within this count as equivalent.")] = 0.3,
    alpha: Annotated[float, typer.Option(metavar="P", help="The chance of any false difference.")] = 0.05,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Test whether two sets of scenes differ, or are equivalent."""
    from scenefit.sets import comparing

    found = comparing.compare(
        a, b, groups=groups, statistics=statistics or None, paired=pair_by or paired, margin=margin, alpha=alpha
    )
    _deliver(found, out or _new_folder("comparison", overwrite), overwrite)


def match(
    a: First,
    n: Annotated[int, typer.Option("--n", "-n", metavar="N", help="How many scenes to choose from each set.")],
    b: Second = None,
    groups: Groups = None,
    statistics: Statistics = None,
    tolerance: Annotated[float, typer.Option(metavar="SD", help="Differences within this count as balanced.")] = 0.1,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another choice.")] = 0,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Choose N scenes from each of two sets, with like statistics. Exit status 1 if they cannot be balanced."""
    from scenefit.sets import matching

    with warnings.catch_warnings(action="ignore", category=matching.UnbalancedWarning):
        found = matching.match(a, b, n=n, groups=groups, statistics=statistics or None, tolerance=tolerance, seed=seed)
    _deliver(found, out or _new_folder("matching", overwrite), overwrite)
    raise typer.Exit(0 if found.balanced else 1)


def _new_folder(name: str, overwrite: bool) -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return Path(next(name for name in names if overwrite or not os.path.lexists(name)))


def _deliver(answer: "Answer", out: Path, overwrite: bool) -> None:
    typer.echo(answer)
    answer.save(out, overwrite=overwrite)
    typer.echo(f"Tables and figures: {out}")
