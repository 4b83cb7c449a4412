"""Putting the report together: one file, with its script and style inside."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from analytics.disclosure.exact import exact_release
from analytics.disclosure.model import ExactRelease, Release
from analytics.disclosure.rounded import rounded_release
from analytics.studies.names import read_names
from analytics.studies.store import Study
from analytics.studies.views import StudyView
from analytics.wording import counted
from components.figures.style import CONFIG
from components.report.blocks import WIDTH, Section
from components.report.clusters import clusters_section, curves_section
from components.report.cohort import cohort_sections, events_text, total
from components.report.methods import methods_section, withholding_section
from components.report.verdicts import evidence_section, kmeans_section
from components.text.evidence import EXPLORATORY
from components.text.numbers import concordance_text, percent, risk_text
from components.text.risks import RESEARCH_TOOL, ranking_doubt, risk_phrase, sample_note

_TEMPLATES = Environment(
    loader=PackageLoader("components.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@cache
def _scripts() -> dict[str, str]:
    """By their hashes, which are all that the file's own policy lets run."""
    paths = (files("plotly") / "package_data/plotly.min.js", files(__package__) / "report.js")
    texts = [path.read_text(encoding="utf-8") for path in paths]
    return {base64.b64encode(hashlib.sha256(t.encode()).digest()).decode(): t for t in texts}


def _summary(release: Release) -> str:
    clusters, risk = release.clusters, risk_phrase(release.cut)
    sentences = [
        f"The cohort has {total(release, release.everyone.patients or 0)} patients, with "
        f"{events_text(release)}, in {counted(len(clusters), 'cluster')}."
    ]
    if predicted := [c.predicted_risk for c in clusters if c.predicted_risk is not None]:
        span = " to ".join(dict.fromkeys(map(percent, (min(predicted), max(predicted)))))
        sentences.append(f"The predicted {risk} {'runs from' if ' ' in span else 'is'} {span}.")
    if release.everyone.risk:
        overall = risk_text(release.everyone.risk)
        sentences.append(f"Overall, the observed {'risk' if predicted else risk} is {overall}.")
    if isinstance(release, ExactRelease) and release.concordance and len(clusters) > 1:
        concordance = concordance_text(release.concordance)
        sentences.append(
            f"The {release.cut.stage.judged_on} concordance is {concordance}; chance is 0.5."
        )
    return " ".join(sentences)


def _warnings(study: Study, release: Release) -> list[str]:
    leaks = "; ".join(f'"{each.column}"' for each in study.intake().unanswered(study.spec))
    exact = isinstance(release, ExactRelease)
    doubt = ranking_doubt(release.cut) if exact or not release.cut.stage.held_out else ""
    warnings = {
        "Simulated data: these are not real patients.": study.spec.simulated,
        sample_note(study.spec): study.spec.survey,
        doubt: doubt,
        EXPLORATORY: release.cut.standing == "exploratory",
        "Some chosen clusters were too small to describe, so their splits are undone here.": (
            release.merged
        ),
        f"Check that these were known at baseline, or every result looks too good: {leaks}.": leaks,
        "Under disclosure rules: every figure comes from redacted and rounded counts.": not exact,
    }
    return [text for text, applies in warnings.items() if applies]


def _sections(study: Study, release: Release) -> list[Section]:
    evidence = kmeans = None
    if isinstance(release, ExactRelease):
        evidence, kmeans = evidence_section(study, release), kmeans_section(study, release)
    flow, baseline = cohort_sections(study.intake(), release)
    sections = (
        flow,
        clusters_section(release, read_names(study).clusters.get(release.cut.hierarchy.name, {})),
        curves_section(release),
        evidence,
        kmeans,
        methods_section(study, release, compared=bool(evidence), clustered=bool(kmeans)),
        withholding_section(release),
        baseline,
    )
    return [section for section in sections if section]


def render_report(cut: StudyView, *, disclosure: bool = False) -> str:
    """The whole file. With `disclosure`, it is made from redacted and rounded counts."""
    release = (rounded_release if disclosure else exact_release)(cut, cut.study.cohort)
    return _TEMPLATES.get_template("report.html").render(
        title=cut.study.title,
        simulated=cut.study.spec.simulated,
        summary=_summary(release),
        warnings=_warnings(cut.study, release),
        disclaimer=RESEARCH_TOOL,
        sections=_sections(cut.study, release),
        config=CONFIG,
        width=WIDTH,
        scripts=_scripts(),
    )
