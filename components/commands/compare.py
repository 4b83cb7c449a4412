"""`cutline compare`: the hierarchy beside other models, and the rest of the evidence."""

from typing import TYPE_CHECKING

from components.commands import output
from components.commands.options import Format

if TYPE_CHECKING:
    from analytics.comparison.evidence import Assessment, Evidence
    from analytics.studies.views import StudyView


def print_models(found: "Assessment") -> None:
    from components.tables.evidence import model_notes, models_table
    from components.text.evidence import brier_sentence

    output.print_table(models_table(found.accuracies))
    print(brier_sentence(found), *model_notes(found.accuracies), sep="\n")


def _print(evidence: "Evidence", title: str) -> None:
    from components.text import evidence as words

    print(f"{title}, {evidence.standing} cut. {words.judged_sentence(evidence)}\n")
    print(f"{evidence.verdict.headline} {evidence.verdict.advice}".strip())
    if evidence.standing == "exploratory":
        print(words.EXPLORATORY)
    print_models(evidence)
    print(f"\nCalibration. {words.calibration_sentence(evidence)}")
    print(f"Acting on it. {words.benefit_sentence(evidence)}")
    if apparent := words.apparent_groups(evidence):
        print(apparent)
    print(f"Interactions. {words.interactions_sentence(evidence)}")
    print(f"Between {evidence.calibration.names.plural}. {words.contrasts_sentence(evidence)}")
    print(f"Proportional hazards. {words.proportionality_sentence(evidence)}")
    print(f"Stability. {words.stability_sentence(evidence)}")
    print(f"Smooth model. {words.smooth_sentence(evidence)}")
    print(f"Association rules. {words.rules_sentence(evidence)}")


def compare(cut: "StudyView", format: Format = None) -> None:
    """Compare the clusters or classes with other models, on patients that none of them saw."""
    from analytics import answers
    from components.text.risks import update_note

    with output.progress_bar(answers.COMPARING):
        answer = answers.compare(cut)
    if cut.update:
        output.note(f"{update_note(cut)} What follows is about the study's own risks.")
    output.show(answer, format, lambda: _print(answer.found, cut.study.title))
