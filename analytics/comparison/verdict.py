"""The comparison in a sentence or two. Each claim rests on a paired difference and its interval."""

from dataclasses import dataclass

from analytics.comparison.accuracy import Accuracies, Accuracy
from analytics.survival.concordance import Estimate

CLOSE = 0.03
"""A difference in concordance that is called small."""
USEFUL = 0.55
"""Subgroups are useful when their concordance reaches this, with a 99% interval above a half.

People try many cuts, and at 95% one in 40 of those made of noise would pass.
"""
_Z99 = 2.5758293035489004
FEWEST_EVENTS = 10
"""With fewer, the interval of a concordance cannot be trusted."""
UNSEEN = {"held-out": "held-out patients", "cross-validated": "patients in cross-validation"}
"""Who a model is judged on, unless it is apparent."""
_COX = (
    ("smooth", "each patient's own risk from the smooth Cox model"),
    ("cox", "a plain Cox model"),
    ("cox_spline", "a Cox model with splines"),
)


@dataclass(frozen=True)
class Verdict:
    """`useful` is None where these patients cannot tell."""

    headline: str
    advice: str
    useful: bool | None


def how_well(gain: Estimate) -> str:
    """How one model ranks patients beside another, from the other's gain over it."""
    if gain.upper < 0:
        return "better than" if gain.estimate <= -0.01 else "slightly better than"
    if gain.lower > 0:
        if gain.upper <= CLOSE:
            return "almost as well as"
        return "worse than" if gain.estimate > CLOSE else "somewhat worse than"
    if max(-gain.lower, gain.upper) <= CLOSE:
        return "about as well as"
    return "neither clearly better nor clearly worse than"


def _name(model: Accuracy) -> str:
    if model.model == "framingham":
        return f"the {'partial ' * ('partial' in model.label)}Framingham score"
    return f"a {model.label}"


def _rivals(accuracies: Accuracies) -> list[tuple[str, float, Estimate]]:
    return [
        (_name(model), model.concordance.estimate, model.difference)
        for key in ("cox", "framingham")
        for model in accuracies.models
        if model.model == key and model.concordance and model.difference
    ]


def _span(estimate: Estimate) -> str:
    return f"95% interval {estimate.lower:.3f} to {estimate.upper:.3f}".replace("-", "−")


def _advice(accuracies: Accuracies, useful: bool) -> str:
    """Whether a Cox model would serve better. The smooth one comes first, as Cutline offers it."""
    if not any(model.model == "cox" for model in accuracies.models):
        return ""
    cox = accuracies["cox"]
    if not cox.difference or not cox.concordance:
        return f"There is no Cox model to compare with. {cox.reason}"
    for name, model in ((n, m) for key, n in _COX for m in accuracies.models if m.model == key):
        gain, own = model.difference, model.concordance
        if gain and own and gain.lower > 0 and is_useful(own):
            by = f"its concordance is higher by {gain.estimate:.3f} ({_span(gain)})"
            if gain.upper <= CLOSE and useful:
                return f"For prediction alone, {name} would serve a little better: {by}."
            return f"For prediction, {name} would serve better: {by}."
    gain = cox.difference
    if not useful and not is_useful(cox.concordance):
        return f"A plain Cox model finds nothing useful either ({cox.concordance.estimate:.2f})."
    if gain.upper < 0:
        return "A plain Cox model would not serve better."
    if gain.upper <= CLOSE:
        return f"A plain Cox model would gain little if anything: at most {gain.upper:.3f}."
    return (
        "These patients cannot tell whether a plain Cox model would serve better: it could gain as "
        f"much as {gain.upper:.2f}."
    )


def _beats_chance(concordance: Estimate) -> bool:
    return concordance.estimate - _Z99 * concordance.se > 0.5


def _against_chance(concordance: Estimate) -> str:
    own, reach = concordance.estimate, _Z99 * concordance.se
    limits = f"{max(own - reach, 0):.2f} to {min(own + reach, 1):.2f}"
    return f"better than chance (concordance {own:.2f}, 99% interval {limits})"


def is_useful(concordance: Estimate) -> bool:
    return _beats_chance(concordance) and concordance.estimate >= USEFUL


def _apparent(subject: str, own: Estimate, accuracies: Accuracies) -> Verdict:
    if any(model.repeats for model in accuracies.models):
        return Verdict(
            f"The apparent concordance of {subject} is {own.estimate:.2f}.",
            "Cross-validation cannot follow an edit by hand, so this view is judged on the "
            "patients it learned from. That flatters it: the other models are cross-validated.",
            None,
        )
    others = " and ".join(f"{value:.2f} for {name}" for name, value, _ in _rivals(accuracies))
    return Verdict(
        f"The apparent concordance of {subject} is {own.estimate:.2f}"
        + (f", against {others}." if others else "."),
        "No patients were held out, so every model is judged on the patients it learned from. That "
        "flatters flexible models most. Hold some out to learn whether Cox would serve better.",
        None,
    )


def read_comparison(accuracies: Accuracies, groups: int, patients: str | None) -> Verdict:
    """Of the first model, which has `groups`.

    `patients` names the judged ones, such as "held-out patients". It is None if apparent.
    """
    own = accuracies.models[0].concordance
    kind = "risk classes" if accuracies.models[0].model == "classes" else "subgroups"
    subject = f"{groups:,} {kind}" if groups > 1 else "a single group"
    if own and patients is None:
        return _apparent(subject, own, accuracies)
    if own is None or accuracies.events < FEWEST_EVENTS:
        had = f"{accuracies.events:,} of the {accuracies.patients:,} patients they are tested on"
        why = "too few" if accuracies.events < FEWEST_EVENTS else "but no two can be compared"
        return Verdict(f"The subgroups cannot be judged: {had} had the event, {why}.", "", None)
    advice = _advice(accuracies, is_useful(own))
    if groups == 1:
        headline = (
            "No useful subgroups: with everyone in one group, ranking is no better than chance."
        )
        return Verdict(headline, advice, False)
    if not is_useful(own):
        how = "barely" if _beats_chance(own) else "not clearly" if own.estimate >= USEFUL else "no"
        return Verdict(
            f"No useful subgroups{' could be shown' * (own.estimate >= USEFUL)}: {subject} rank "
            f"{patients} {how} {_against_chance(own)}.",
            advice,
            False,
        )
    rivals = _rivals(accuracies)
    # Two figures that differ beyond doubt must not read as equal.
    equal = (f"{v:.2f}" == f"{own.estimate:.2f}" and g.lower * g.upper > 0 for _, v, g in rivals)
    digits = 3 if any(equal) else 2
    ours = f"concordance {own.estimate:.{digits}f} against "
    by_phrase: dict[str, list[str]] = {}
    for index, (name, value, gain) in enumerate(rivals):
        named = f"{name} ({ours * (index == 0)}{value:.{digits}f})"
        by_phrase.setdefault(how_well(gain), []).append(named)
    claims = [f"{how} {' and '.join(names)}" for how, names in by_phrase.items()]
    claims = claims or [_against_chance(own)]
    return Verdict(f"{subject} rank {patients} {' and '.join(claims)}.", advice, True)
