"""What every document opens with: the result in a few sentences, and the warnings."""

from collections.abc import Sequence

from analytics.disclosure.model import Release
from components.report.blocks import Document, Section
from components.report.cohort import size_text
from components.text import risks
from components.text.evidence import EXPLORATORY
from components.text.numbers import concordance_text, percent, risk_text

_MERGED = "Some chosen clusters were too small to describe, so their splits are undone here."
_ROUNDED = "Under disclosure rules: every figure comes from redacted and rounded counts."


def concordance_sentence(release: Release) -> str:
    if not release.concordance or not release.seen[1:]:
        return ""
    found = concordance_text(release.concordance)
    return f"The {release.grouping.judged_on} concordance is {found}; chance is 0.5."


def summary(release: Release) -> str:
    risk = risks.risk_phrase(release.view, goes_on=True)
    sentences = [f"The cohort has {size_text(release)}, in {risks.groups_text(release.grouping)}."]
    if predicted := release.predicted:
        span = " to ".join(dict.fromkeys(map(percent, (min(predicted), max(predicted)))))
        sentences.append(f"The predicted {risk} {'runs from' if ' ' in span else 'is'} {span}.")
    if release.everyone.risk:
        overall = risk_text(release.everyone.risk)
        sentences.append(f"Overall, the observed {'risk' if predicted else risk} is {overall}.")
    return " ".join((*sentences, concordance_sentence(release))).strip()


def warnings(release: Release) -> list[str]:
    view, study = release.view, release.view.study
    leaks = "; ".join(f'"{each.column}"' for each in study.intake().unanswered(study.spec))
    doubt = risks.ranking_doubt(view)
    found = {
        "Simulated data: these are not real patients.": study.spec.simulated,
        risks.NO_CLASSES: view.classes == 1,
        risks.sample_note(study.spec): study.spec.survey,
        risks.update_note(view): view.update,
        doubt: doubt,
        EXPLORATORY: view.standing == "exploratory" or view.is_edited,
        _MERGED: release.merged,
        f"Check that these were known at baseline, or every result looks too good: {leaks}.": leaks,
        _ROUNDED: release.rounded,
    }
    return [text for text, applies in found.items() if applies]


def document(release: Release, opening: str, sections: Sequence[Section]) -> Document:
    """A section with nothing in it is left out."""
    view, study = release.view, release.view.study
    phrase = risks.risk_phrase(view)
    kept = [Section(s.title, [block for block in s.blocks if block]) for s in sections]
    return Document(
        kind=f"{phrase[0].upper()}{phrase[1:]}, by {release.grouping.noun}",
        title=study.title,
        summary=opening,
        warnings=warnings(release),
        sections=[section for section in kept if section.blocks],
        footer="Simulated data. " * study.spec.simulated + risks.RESEARCH_TOOL,
        simulated=study.spec.simulated,
    )
