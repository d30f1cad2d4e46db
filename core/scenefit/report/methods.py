"""The report's Methods: what each component says that it did, with nothing said twice, and the references."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.component import Component, walk
from scenefit.report.content import Content
from scenefit.stats import clusters
from scenefit.storage import descriptions

SENTENCE_BREAK = re.compile(r"(?<=\.)(?<!\b[A-Z]\.)(?<!\bal\.)\s+(?=[A-Z])")
"""After a full stop and before a capital, but not after an initial or "et al."."""

WILSON = (
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the "
    "American Statistical Association, 22, 209–212."
)
WOODRUFF = (
    "Woodruff, R. S. (1952). Confidence intervals for medians and other position measures. Journal of the American "
    "Statistical Association, 47, 635–646."
)
KORN_GRAUBARD = (
    "Korn, E. L. and Graubard, B. I. (1998). Confidence intervals for proportions with small expected number of "
    "positive counts estimated from survey data. Survey Methodology, 24, 193–201."
)


@dataclass(frozen=True)
class Paragraph:
    """Sentences that hold for the same analyses."""

    analyses: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Methods:
    """How the scenes were read, what was done with them, and whose methods those are."""

    source: str
    paragraphs: list[Paragraph]
    references: list[str]


def compose_methods(content: Content) -> Methods:
    """Gather the Methods of a run."""
    source, source_text = content.results.experiment.source, ""
    with content.attempt("the methods of the source"):
        source_text = _with_full_stop(source.methods()) if source else ""

    components = (each for each in walk([source, *content.analyses]) if isinstance(each, Component))
    references = {reference for component in components for reference in component.references}

    own, on_summaries = [], []
    for analysis in content.analyses:
        with content.attempt(f"the methods of {analysis.name}"):
            own.append((analysis, _with_full_stop(analysis.methods_used(content.results))))
            steps = dict(_summary_steps(content, analysis))
            on_summaries.append((analysis, " ".join(steps)))
            references.update(filter(None, steps.values()))
    paragraphs = _without_repeats(own) + _without_repeats(on_summaries)
    return Methods(source_text, paragraphs, sorted(references, key=str.casefold))


def _summary_steps(content: Content, analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Say how the intervals of an analysis's medians and shares were found: sentences, each with its reference."""
    if len(content.measured) < 2:
        return
    rows = descriptions.summary(content.results, analysis).dropna(subset="low")
    is_share, is_clustered = rows["count"].notna(), rows["units"] < rows["n"]
    if (~is_share).any():
        yield "The 95% intervals of medians over scenes lie between order statistics.", ""
    if is_share.any():
        yield "The 95% intervals of shares of scenes follow Wilson (1927).", WILSON
    if not is_clustered.any():
        return
    units = clusters.by_setting(analysis.cluster, dict(descriptions.measured(content.results, analysis)))
    yield f"Over all scenes, each {units.unit} counted as one independent unit, which gave {units.count:,}.", ""
    if (is_clustered & ~is_share).any():
        yield "Intervals of medians were widened for such clusters, after Woodruff (1952).", WOODRUFF
    if (is_clustered & is_share).any():
        yield "Intervals of shares were widened for such clusters, after Korn and Graubard (1998).", KORN_GRAUBARD


def _without_repeats(texts: list[tuple[Analysis, str]]) -> list[Paragraph]:
    """Give each sentence once, in a paragraph with the others that hold for just the same analyses."""
    types = [analysis.type for analysis, _ in texts]
    said_by: dict[str, list[str]] = {}
    place: dict[str, tuple[int, int]] = {}
    for analysis, text in texts:
        for position, sentence in enumerate(dict.fromkeys(filter(None, SENTENCE_BREAK.split(text)))):
            said_by.setdefault(sentence, []).append(analysis.name)
            # Analyses of one type stay together, and their steps stay in order.
            place.setdefault(sentence, (types.index(analysis.type), position))

    sentences_of: dict[tuple[str, ...], list[str]] = {}
    for sentence in sorted(said_by, key=place.__getitem__):
        sentences_of.setdefault(tuple(said_by[sentence]), []).append(sentence)
    return [Paragraph(analyses, " ".join(sentences)) for analyses, sentences in sentences_of.items()]


def _with_full_stop(text: str) -> str:
    text = text.strip()
    return text if not text or text.endswith(".") else f"{text}."
