"""`scenefit compare` and `scenefit match`. Each imports what it needs, so that `--help` answers at once."""

import itertools
import os
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

GROUPS = "--groups"

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="A [B ...]",
        help="Result folders, or CSV or Excel tables. Each of several is one set. A single one is split into groups.",
    ),
]
Groups = Annotated[
    list[str] | None,
    typer.Option(GROUPS, metavar="NAME ...", help="The groups that are the sets. [default: all of a single input's]"),
]
By = Annotated[str, typer.Option(metavar="COLUMN", help="The column that holds the groups.")]
Statistics = Annotated[
    list[str] | None,
    typer.Option(
        "--statistic",
        "-s",
        metavar="NAME",
        help="A column, or a pattern such as 'gamma_*'. Repeatable. [default: the main ones, or all of a table's]",
    ),
]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="DIR", help="For the tables and figures. [default: a new folder]")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier call wrote to the folder.")]


def add_commands(app: typer.Typer) -> None:
    """Give the command line `compare` and `match`."""
    for command in (compare, match):
        app.command(cls=GroupsCommand)(command)


def compare(
    inputs: Inputs,
    groups: Groups = None,
    by: By = "group",
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|none",
            help="What is one independent unit. [default: a subfolder, if every set has five; else a film or picture]",
        ),
    ] = None,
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
    logs: Annotated[bool, typer.Option(help="Test statistics that can only be positive in logs.")] = True,
    seed: Annotated[int, typer.Option(metavar="N", help="For the overall test's shuffles.")] = 0,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Test whether sets of scenes differ, or are equivalent."""
    from scenefit.sets import comparing

    found = comparing.compare(
        *inputs,
        groups=groups or None,
        by=by,
        cluster=cluster,
        statistics=statistics or None,
        paired=pair_by or paired,
        margin=margin,
        alpha=alpha,
        logs=logs,
        seed=seed,
    )
    typer.echo(found)
    out = out or _new_folder("comparison", overwrite)
    found.save(out, overwrite=overwrite)
    typer.echo(f"Tables and figures: {out}")


def match(
    inputs: Inputs,
    n: Annotated[int, typer.Option("--n", "-n", metavar="N", help="How many scenes to choose from each set.")],
    groups: Groups = None,
    by: By = "group",
    statistics: Statistics = None,
    tolerance: Annotated[float, typer.Option(metavar="SD", help="Differences within this count as balanced.")] = 0.1,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another choice.")] = 0,
    copy: Annotated[bool, typer.Option("--copy", help="Copy the chosen files into a folder for each set.")] = False,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Choose N scenes from each set, with like statistics. Exit status 1 if they cannot be balanced."""
    from scenefit.sets import matching

    # The headline says the same as the warning.
    with warnings.catch_warnings(action="ignore", category=matching.UnbalancedWarning):
        chosen = matching.match(
            *inputs, n=n, groups=groups or None, by=by, statistics=statistics or None, tolerance=tolerance, seed=seed
        )
    typer.echo(chosen)
    out = out or _new_folder("matching", overwrite)
    chosen.save(out, overwrite=overwrite, copy=copy)
    typer.echo(f"The choice: {out / 'manifest.csv'}\n{'Copies, tables' if copy else 'Tables'} and figures: {out}")
    if lost := chosen.without_files:
        typer.echo(
            f"The files of {len(lost)} chosen scenes were not found. To run the manifest, mend its column `image`."
        )
    raise typer.Exit(0 if chosen.balanced else 1)


class GroupsCommand(TyperCommand):
    """Reads ``--groups a b c`` as ``--groups a --groups b --groups c``, since options take a fixed number of words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        names_so_far = None  # It counts only within the option.
        for word in args:
            if word == GROUPS or word.startswith(f"{GROUPS}="):
                names_so_far = 0 if word == GROUPS else 1
            elif names_so_far is None or _is_option(word) or (names_so_far >= 2 and _is_input(word)):
                names_so_far = None
            else:
                if names_so_far:
                    words.append(GROUPS)
                names_so_far += 1
            words.append(word)
        return super().parse_args(ctx, words)


def _is_option(word: str) -> bool:
    """A group may be called -1."""
    return word.startswith("-") and not word[1:2].isdigit()


def _is_input(word: str) -> bool:
    """Whether a word is a table or a result folder, which may follow the groups' names."""
    from scenefit.storage.store import FILE_NAME

    return Path(word).is_file() or Path(word, FILE_NAME).is_file()


def _new_folder(name: str, overwrite: bool) -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return Path(next(name for name in names if overwrite or not os.path.lexists(name)))
