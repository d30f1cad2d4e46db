"""The findings and notes of the analysis `fit`, and what it says of one scene."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scenefit import Results, Shape
from scenefit.interfaces.presenting import Explanation, Finding
from scenefit.text import count_of, joined, listed, number, p_text
from scenefit_builtins.analyses.fit.report import charts, estimates, figures, own_fits, reading
from scenefit_builtins.analyses.fit.report.estimates import ByGroup, Lead, Leading
from scenefit_builtins.analyses.fit.report.reading import Model, Subject, Values
from scenefit_builtins.analyses.fit.report.sentences import LEAST_LEAD, by_group, capitalised, compared, contest, quoted
from scenefit_builtins.display_names import labels_text, worded

DISAGREEMENT = 1.25
"""The ratio between two estimators' shapes that is worth a note."""
MOST_FAILURES_NAMED = 6
ONE_SCENE = (
    "With one scene, an interval is for that picture's own layout with its detail drawn again. It says nothing about "
    "other scenes of its kind."
)


def findings(results: Results, subject: Subject) -> Iterator[Finding]:
    """Answer three questions: what shape the values have, which model is better, and whether it fits."""
    whole, leading = reading.of_whole(results, subject), estimates.leading(results, subject)
    is_one_scene = len(reading.measured_names(results)) == 1
    of_estimates, of_fits = figures.names_to_cite(results, subject, leading)
    # An analysis that is not drawn leaves its findings to a `fit_overlay`, or is a detail of its study.
    priority = 3 if figures.is_first(results, subject) else 1
    priority = priority if subject.draw else -1

    def finding(claim: str, figure: str, priority: int, question: str) -> Finding:
        sentence = joined("in this scene" if is_one_scene else "", claim)
        return Finding(f"{capitalised(sentence)}.", figure, priority, f"{question}: {subject.fitting.feature.quantity}")

    if leading:
        yield finding(_shape(results, subject, leading, is_median=whole is None), of_estimates, priority, "shape")
    elif not any(model.fit.params for model in _models(results, subject, whole)):
        causes = Counter(model.fit.note or model.fit.status for model in _models(results, subject, whole))
        cause = causes.most_common(1)[0][0] if causes else "no values were selected"
        yield finding(f"no model could be fitted to the {subject.values}: {cause}", "", priority, "shape")
        return

    for claim in _contests(results, subject, whole):
        yield finding(claim, of_fits, priority, "better model")
    model = leading.model if leading else reading.model_names(subject.fitting.distributions)[0]
    claim = _verdict_of_scenes(results, subject, model) if whole is None else _verdict(subject, whole, model)
    if claim:
        yield finding(claim, of_fits, priority - 1, "verdict")


def notes(results: Results, subject: Subject) -> Iterator[str]:
    """Say what has no fit or no verdict, and why."""
    whole, scenes = reading.of_whole(results, subject), len(reading.measured_names(results))
    if subject.per == "collection":
        yield from _left_out_of_collection(results, subject, whole or [], scenes)
    else:
        yield from _left_out_of_scenes(results, subject, scenes)
    for values in (whole or [])[:1]:
        yield from _disagreements(subject, values)
    if scenes == 1 and subject.per == "scene":
        yield ONE_SCENE


def explain(results: Results, subject: Subject, scene: str) -> Explanation:
    """Show one scene's histograms with their fits. A scene that was added to a collection gets the collection's."""
    colours = charts.model_colours(results)
    if subject.per == "collection":
        found = reading.within_collection(results, subject, scene)
    else:
        found = reading.read(results, subject, scene)
    drawn = [
        charts.histogram(
            labels_text(values.labels) or capitalised(subject.values), values, subject.fitting.feature, colours
        )
        for values in found
        if values.outline is not None
    ]
    if subject.per == "collection":
        sentences = [f"This scene's {subject.values}, against the fits to all scenes together."] if drawn else []
    elif len(found) == 1:
        sentences = [f"The {model.name} {_outcome(model)}." for model in found[0].models.values()]
    else:
        names = reading.model_names(subject.fitting.distributions)
        sentences = [f"The {name} {_tally(found, name)}." for name in names if found]
    return Explanation(" ".join(sentences), drawn)


def _models(results: Results, subject: Subject, whole: Sequence[Values] | None) -> Iterator[Model]:
    for histograms in [whole] if whole is not None else reading.of_scenes(results, subject).values():
        for values in histograms:
            yield from values.models.values()


def _shape(results: Results, subject: Subject, leading: Leading, is_median: bool) -> str:
    median = "median " if is_median else ""
    about = f"the {median}{leading.words} of the {subject.values} ({leading.model})"
    return f"{about} {_spread(results, leading.by_labels, leading.unit)}"


def _spread(results: Results, by_labels: dict[str, ByGroup], unit: str = "", *, share: bool = False) -> str:
    """A predicate that goes over the histograms if there are several, and otherwise over the groups."""
    if len(by_labels) > 1:
        overall = {f"for {labels}": each[None] for labels, each in by_labels.items()}
        return compared(overall, "histograms", unit, share=share)
    [only] = by_labels.values()
    return by_group(only, estimates.groups(results), unit, share=share)


def _contests(results: Results, subject: Subject, whole: Sequence[Values] | None) -> Iterator[str]:
    if whole is None:
        for lead in estimates.mean_leads(results, subject):
            yield f"on average, {_contest(lead, subject.values)}"
        return
    own = list(own_fits.leads(results, subject.name, whole[0].labels)) if len(whole) == 1 else []
    yield from (lead.claim(subject.values) for lead in own)
    about = f"{subject.values} of all scenes together" if own else subject.values
    for on_tails in (False, True):
        found = [(values, lead) for values in whole for lead in estimates.leads(values) if lead.on_tails == on_tails]
        if len(whole) == 1:
            yield from (_contest(lead, about) for _, lead in found)
        elif found:
            yield _overall_contest(found, about)


def _overall_contest(found: Sequence[tuple[Values, Lead]], about: str) -> str:
    """The model that wins most often among several histograms, and its narrowest win."""
    clear = [(values, lead) for values, lead in found if lead.bits.value >= LEAST_LEAD]
    if not clear:
        return _contest(found[0][1], about)
    winner, wins = Counter(lead.better for _, lead in clear).most_common(1)[0]
    values, lead = min((each for each in clear if each[1].better == winner), key=lambda each: each[1].bits.value)
    return (
        f"on {_part(lead, about)}, the {winner} is ahead in {wins:,} of {count_of(len(found), 'comparison')}, and "
        f"least so for {labels_text(values.labels)}: by {quoted(lead.bits, 'bits a value')} over the {lead.worse}"
    )


def _contest(lead: Lead, values: str) -> str:
    return contest(lead.better, lead.worse, _part(lead, values), lead.bits)


def _part(lead: Lead, values: str) -> str:
    return f"the tails of the {values}" if lead.on_tails else f"the {values}"


def _verdict(subject: Subject, whole: Sequence[Values], model: str) -> str:
    about = f"as a model of the {subject.values}, the {model}"
    return f"{about} {_outcome(whole[0].models[model]) if len(whole) == 1 else _tally(whole, model)}"


def _verdict_of_scenes(results: Results, subject: Subject, model: str) -> str:
    distributions = subject.fitting.distributions
    distribution = distributions[reading.model_names(distributions).index(model)]
    shares = estimates.of_column(results, subject, distribution, "accepted")
    verdicts = Counter(each.fit.accepted for each in _fitted(results, subject, model))
    if verdicts.keys() == {None}:
        return f"as a model of the {subject.values}, the {model} is neither accepted nor rejected in any scene"
    if shares:
        spread = _spread(results, shares, share=True)
        return f"for the {subject.values}, the share of scenes in which the {model} is accepted {spread}"
    fits = count_of(verdicts.total(), "fit")
    return f"as a model of the {subject.values}, the {model} is accepted in {verdicts[True]:,} of {fits}"


def _fitted(results: Results, subject: Subject, model: str) -> list[Model]:
    return [each for each in _models(results, subject, None) if each.name == model and each.fit.params]


def _outcome(model: Model) -> str:
    """What became of one fit, as a predicate."""
    fit = model.fit
    if not fit.params:
        return f"has no fit: {fit.note or fit.status}"
    figures = joined(None if fit.misfit is None else f"misfit {number(fit.misfit)}", p_text(fit.p_value))
    if fit.accepted is not None:
        return f"is {'accepted' if fit.accepted else 'rejected'} ({figures})"
    if fit.p_value is None:
        return f"could not be tested, so it is neither accepted nor rejected ({figures})"
    return f"fits too loosely to be accepted, but the evidence is too weak to reject it ({figures})"


def _tally(histograms: Sequence[Values], model: str) -> str:
    """What became of a model's fits to several histograms, as a predicate."""
    fits = [values.models[model].fit for values in histograms if model in values.models]
    verdicts = Counter(fit.accepted for fit in fits if fit.params)
    failed = len(fits) - verdicts.total()
    if fits and not verdicts:
        return f"has no fit: {fits[0].note or fits[0].status}"
    return joined(
        f"is accepted for {verdicts[True]:,} of {count_of(len(fits), 'histogram')}",
        f"is undecided for {verdicts[None]:,}" if verdicts[None] else "",
        f"has no fit to {failed:,}" if failed else "",
        by=" and ",
    )


def _left_out_of_scenes(results: Results, subject: Subject, measured: int) -> Iterator[str]:
    scenes = reading.of_scenes(results, subject)
    among = count_of(len(scenes), "scene") + ("" if len(scenes) == measured else " that were sampled")
    failed: dict[tuple[str, str], dict[str, str]] = {}  # By model and status, each scene's note.
    undecided: dict[str, set[str]] = {}
    for scene, histograms in scenes.items():
        for model in (model for values in histograms for model in values.models.values()):
            if not model.fit.params:
                failed.setdefault((model.name, model.fit.status), {})[scene] = model.fit.note
            elif model.fit.accepted is None:
                undecided.setdefault(model.name, set()).add(scene)

    some = "some or all histograms of " if any(len(histograms) > 1 for histograms in scenes.values()) else ""
    models_by_fault: dict[tuple[int, str], list[str]] = {}
    for (name, status), note_of in failed.items():
        cause = Counter(note_of.values()).most_common(1)[0][0] or worded(status)
        models_by_fault.setdefault((len(note_of), cause), []).append(name)
    for (count, cause), names in models_by_fault.items():
        where = "this scene" if measured == 1 else f"{count:,} of {among}"
        yield f"There is no fit of the {listed(names)} to {some}the {subject.values} in {where}: {cause}."
    for name, unsure in undecided.items() if measured > 1 else ():
        yield (
            f"The {name} is undecided for {some}the {subject.values} in {len(unsure):,} of {among}. These count as not "
            "accepted, though the evidence is too weak to reject it. Larger pictures give stronger tests."
        )
    if len(scenes) < measured and len({each.type for each in subject.fitting.distributions}) > 1:
        yield f"Models are compared on {len(scenes):,} evenly spaced scenes of the {measured:,}. fits.csv has them all."


def _left_out_of_collection(results: Results, subject: Subject, whole: Sequence[Values], scenes: int) -> Iterator[str]:
    models = [(values, model) for values in whole for model in values.models.values()]
    if not any(model.fit.params for _, model in models):
        return  # The finding says why.
    for values, model in [(values, model) for values, model in models if not model.fit.params][:MOST_FAILURES_NAMED]:
        yield f"For the {joined(subject.values, labels_text(values.labels))}, the {model.name} {_outcome(model)}."
    if any(model.row.get("left_out") for _, model in models):
        some = "some or all fits" if len(whole) > 1 else "the fit"
        for cause, count in reading.obstacles(results, subject).most_common(MOST_FAILURES_NAMED):
            yield f"Left out of {some} to the {subject.values}: {count:,} of {count_of(scenes, 'scene')}, as {cause}."


def _disagreements(subject: Subject, values: Values) -> Iterator[str]:
    fits = [model.fit for model in values.models.values() if model.fit.params]
    likeliest = {fit.distribution.type: fit for fit in fits if fit.distribution.estimator == "ml"}
    for fit in fits:
        other = likeliest.get(fit.distribution.type, fit)
        for name, domain in fit.distribution.parameters.items():
            low, high = sorted([abs(fit.params[name]), abs(other.params[name])])
            if isinstance(domain, Shape) and high > DISAGREEMENT * low > 0:
                yield (
                    f"For the {subject.values}, the estimators disagree on {worded(name)}: {number(fit.params[name])} "
                    f"by {fit.distribution.estimator} and {number(other.params[name])} by likelihood. That suggests "
                    f"that the {worded(fit.distribution.type)} does not describe these values."
                )
