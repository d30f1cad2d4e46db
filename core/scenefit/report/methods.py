"""The report's Methods: what each component says that it did, with nothing said twice, and the references."""

import re
from dataclasses import dataclass

from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.component import Component, walk
from scenefit.report.content import Content

SENTENCE_BREAK = re.compile(r"(?<=\.)(?<!\b[A-Z]\.)(?<!\bal\.)\s+(?=[A-Z])")
"""After a full stop and before a capital, but not after an initial or "et al."."""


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

    texts = []
    for analysis in content.analyses:
        with content.attempt(f"the methods of {analysis.name}"):
            texts.append((analysis, _with_full_stop(analysis.methods_used(content.results))))

    components = (each for each in walk([source, *content.analyses]) if isinstance(each, Component))
    references = {reference for component in components for reference in component.references}
    return Methods(source_text, _without_repeats(texts), sorted(references, key=str.casefold))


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
