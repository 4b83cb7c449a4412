"""Where a report meets each item of TRIPOD+AI, and what its author must add. The words are ours."""

from components.report.blocks import Document, Finding, Grid, Plot, Row, Section
from components.report.second_cohorts import SECOND

_FLOW, _BASELINE, _RISKS = "Flow of patients", "Patients at baseline", ("Risk within", "Risk by")
_FACTORS, _FINDING = "Risk factors", "Finding the"
_INTERNAL, _ANALYSIS = "Internal validation", "Statistical analysis"
_PERFORMANCE = ("Concordance beside", "Models", "Hazard ratios", "Calibration", "Decision curve")

_ITEMS = (
    # Item, topic and what is left to add; then how the titles that meet it start.
    ("1", "Title", "Name the patients and the outcome, and say that a model was made or tested"),
    ("2", "Abstract", "Build it from the opening summary"),
    ("3a", "Background", "The clinical need, and the models that exist"),
    ("3b", "Intended use", "Who would use it, on whom, and at what point in care"),
    ("3c", "Inequalities", "Known gaps in health between social groups"),
    ("4", "Aims", "Development, evaluation or both"),
    ("5a", "Sources of data", "Each source, why it suits, and whom it represents"),
    ("5b", "Dates", "When recruitment began and ended, and when follow-up closed"),
    ("6a", "Setting", "The kind of care, and the centres"),
    ("6b", "Eligibility", "Criteria that were applied before the file was made", _FLOW),
    ("6c", "Treatment", "What patients were given, and whether that was allowed for"),
    (
        "7",
        "Preparing the data",
        "Earlier cleaning, and whether it was alike for all",
        _FLOW,
        _FACTORS,
    ),
    (
        "8a",
        "Outcome and horizon",
        "Its definition, how it was found, and why it was chosen",
        _ANALYSIS,
    ),
    ("8b", "Who judged the outcome", "Their training and background, if it took judgement"),
    ("8c", "Blinding of the outcome", "Whether they could see the risk factors"),
    ("9a", "Choice of risk factors", "Why these were on offer", _FACTORS),
    ("9b", "Measuring risk factors", "How and when, and any blinding", _BASELINE),
    ("9c", "Who judged risk factors", "Their training and background, if it took judgement"),
    ("10", "Study size", "Why it is enough, for fitting and for testing", _FLOW),
    ("11", "Missing values", "Why values were missing", _FINDING, _BASELINE),
    ("12a", "Use of the data", "", _INTERNAL),
    ("12b", "Form of risk factors", "", _FINDING),
    ("12c", "Building the model", "Why a tree suits the purpose", _FINDING, _INTERNAL),
    ("12d", "Differences between centres", "How they were handled, if there were several"),
    ("12e", "Measures of performance", "", _ANALYSIS),
    ("12f", "Method of updating", "Describe any recalibration, or say that there was none"),
    ("12g", "Making predictions", "", "The way to", *_RISKS),
    (
        "13",
        "Imbalance of outcomes",
        "Say whether the file was resampled; Cutline rebalances nothing",
    ),
    ("14", "Fairness", "What was done about it, if anything"),
    ("15", "Output and thresholds", "The risk at which you would act", _FINDING, *_RISKS),
    (
        "16",
        "Development against testing",
        "How setting, eligibility and measurement differ",
        SECOND,
    ),
    ("17", "Ethics", "The approving body, and consent or its waiver"),
    ("18a", "Funding", "The funders and their part"),
    ("18b", "Interests", "Each author's"),
    ("18c", "Protocol", "Where it is, or that there is none"),
    ("18d", "Registration", "The register and number, or that there is none"),
    ("18e", "Access to data", "Whether and how others can get them"),
    ("18f", "Access to code", "Share the study's spec, which repeats the analysis", _ANALYSIS),
    ("19", "Patients and the public", "Their part in the work, or that they had none"),
    ("20a", "Flow of patients", "", _FLOW),
    ("20b", "The patients", "Dates, treatment, and differences between social groups", _BASELINE),
    ("20c", "The cohorts compared", "", "The two cohorts"),
    ("21", "Numbers in each analysis", "", _FLOW, *_RISKS),
    ("22", "The whole model", "Any limits on its reuse", "The way to", *_RISKS),
    ("23a", "Performance", "Results in key subgroups, such as by sex", *_PERFORMANCE),
    ("23b", "Performance by centre", "If it was examined"),
    ("24", "Results of updating", "The updated risks and their performance, if any"),
    ("25", "Interpretation", "The main results beside earlier work, with fairness"),
    ("26", "Limits", "Bias, uncertainty, and how far the results carry"),
    ("27a", "Poor or missing input", "What a user should then do", "The way to"),
    ("27b", "Skill needed", "What a user must know and do"),
    ("27c", "Next steps", "The research that should follow"),
)


def _places(document: Document) -> list[tuple[str, str]]:
    """Each part's title, and how to refer to it."""
    places = []
    for section in document.sections:
        places.append((section.title, section.title))
        for block in section.blocks:
            if isinstance(block, Grid | Plot):
                places.append((block.title, document.label(block)))
            elif isinstance(block, Finding) and section.title == "Methods":
                places.append((block.label, f"Methods: {block.label.lower()}"))
    return places


def tripod_section(document: Document) -> Section:
    places, rows = _places(document), []
    for item, topic, to_add, *starts in _ITEMS:
        met = [place for title, place in places if title.startswith(tuple(starts))]
        if starts and not met:
            to_add = "All of it, where it applies: this report has none"
        rows.append(Row((item, topic, "; ".join(met), to_add)))
    note = "Check against the statement itself: Collins et al., BMJ 2024;385:e078378."
    columns = ("Item", "Topic", "Where it is met", "The author must add")
    return Section("Reporting checklist", [Grid("TRIPOD+AI", columns, rows, note, prose=True)])
