"""Levels whose order is evident from their names: bands, stages and graded words."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf

from analytics.intake.reading.names import says, words

_NUMBER = r"-?\d+(?:[.,]\d+)?"
_BELOW = r"[<≤]|=<|\b(?:under|below|less|fewer|younger|up to)\b"
_ABOVE = r"[>≥+]|\b(?:over|above|more|older|greater|plus)\b"
_RANGE = rf"\D*?({_NUMBER})[^\d-]*?(?:-|–|—|\bto\b)[ <≤=]*({_NUMBER})\D*"
_INTERVAL = r"[(\[](-?(?:\d+\.?\d*|inf)), ?(-?(?:\d+\.?\d*|inf))[)\]]"
_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi")
_STAGE = re.compile(rf"(.*?) ?(\d+|\b(?:{'|'.join(_ROMAN)})) ?([a-d]?\d?)")
_GRADED = (
    r"\w*stag(?:e|ing)|stadium|\w*grade?|class|^(?:[cp]?[tn]|g)$|ecog|nyha|asa|killip|ckd|gleason|score"
    r"|\w+tile|severity"
)
_NOMINAL = r"\w*type|site|cent(?:er|re)|arm|group|region|ward|cluster"
# Each scale's steps are in order, and a step's names are synonyms.
_SCALES = (
    "none|no, very low, low|lower, medium|mid|middle|moderate|intermediate|normal|average|standard,"
    " high|higher|elevated, very high",
    "none|no|absent|normal, minimal|trace, mild|slight|light, moderate, severe|heavy|marked,"
    " very severe|critical",
    "very poor, poor|bad, fair|average|intermediate, good, very good, excellent",
    "well, moderate|moderately, poor|poorly, undifferentiated|anaplastic",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, always|daily",
    "underweight, normal|normal weight|healthy weight, overweight, obese|obesity",
    "small, medium, large",
    "in situ, local|localized|localised, regional, distant|metastatic",
)

Span = tuple[float, float]


def _band(level: str) -> Span | None:
    """The numbers that "<=20", "20-50", "3" or "50 and over" covers."""
    text = "0" if level.lower() == "none" else level.lower()
    if found := re.fullmatch(_INTERVAL, text) or re.fullmatch(_RANGE, text):
        return _number(found[1]), _number(found[2])
    if len(numbers := re.findall(_NUMBER, text)) != 1:
        return None
    at = _number(numbers[0])
    if re.search(_BELOW, text):
        return -inf, at
    if re.search(_ABOVE, text):
        return at, inf
    return (at, at) if re.match(_NUMBER, text) else None


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _bands(levels: Sequence[str]) -> list[Span] | None:
    """Bare numbers may be codes, so one level at least is a band. None may overlap."""
    spans = [span for span in map(_band, levels) if span and span[0] <= span[1]]
    if len(spans) < len(levels) or all(low == high for low, high in spans):
        return None
    return spans if all(a[1] <= b[0] for a, b in pairwise(sorted(spans))) else None


def band_starts(levels: Sequence[str]) -> list[str]:
    """Where ordered bands seem to begin, as `bands` takes them: ">20" after "<=20". Or none."""
    spans = _bands(levels) or []
    starts = []
    for below, level, (low, _) in zip(levels, levels[1:], spans[1:], strict=False):
        after = re.search(rf"(?:<=|≤) ?{low:g}$|{low:g}\]", below) or re.match(">[^=]", level)
        starts.append(f"{'>' * bool(after)}{low:g}")
    return starts


def _stages(levels: Sequence[str], title: str) -> list[tuple[int, str]] | None:
    """One stem with a numeral, as in "Stage IIb". Digits count only under a name such as grade."""
    parts = [found for level in levels if (found := _STAGE.fullmatch(words(level)))]
    if len(parts) < len(levels) or len({part[1] for part in parts}) > 1:
        return None
    stem, roman = parts[0][1], not all(part[2].isdigit() for part in parts)
    graded = says(title, _GRADED) or says(stem, _GRADED)
    if not graded and (not roman or says(f"{title} {stem}", _NOMINAL)):
        return None
    return [(int(p[2]) if p[2].isdigit() else _ROMAN.index(p[2]), p[3]) for p in parts]


def _steps(levels: Sequence[str]) -> list[int] | None:
    """Words of one scale, apart from a word that all may carry, as in "low risk"."""
    bare = [re.sub(r" (?:risk|grade|differentiated)$", "", words(level)) for level in levels]
    for scale in _SCALES:
        ranks = {w: i for i, step in enumerate(scale.split(", ")) for w in step.split("|")}
        if ranks.keys() >= set(bare):
            return [ranks[level] for level in bare]
    return None


def evident_order(levels: Sequence[str], title: str) -> tuple[str, ...] | None:
    """The levels from lowest to highest, or None. `title` is what their column is called."""
    ranks: Sequence[object] | None = levels and (
        _bands(levels) or _stages(levels, title) or _steps(levels)
    )
    if not ranks or len(set(ranks)) < len(levels):
        return None
    return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
