"""`cutline compare`: the hierarchy beside other models, and the rest of the evidence."""

from typing import TYPE_CHECKING

from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    from analytics.comparison.evidence import Evidence


def _print_models(result: "Evidence") -> None:
    from components.tables import evidence as tables
    from components.text import evidence as words

    print(f"{result.verdict.headline} {result.verdict.advice}".strip())
    if result.standing == "exploratory":
        print(words.EXPLORATORY)
    table = tables.models_table(result.accuracies)
    output.print_table(table, numbers=table.columns[1:].tolist())
    print(words.brier_sentence(result.accuracies, result.accuracies.horizon, result.time_unit))
    for note in tables.model_notes(result.accuracies):
        print(note)
    print(f"\nCalibration. {words.calibration_sentence(result.calibration, result.time_unit)}")
    print(f"Acting on it. {words.benefit_sentence(result)}")


@takes_view
def compare(study: StudyArgument, view: ViewOptions, format: FormatOption = Format.TABLE) -> None:
    """Compare the clusters or classes with other models, on patients that none of them saw."""
    from analytics import answers
    from components.text import evidence as words
    from components.text.risks import update_note

    cut = view.open(study)
    evidence, answer = answers.compare(cut)
    if cut.update:
        output.note(f"{update_note(cut)} What follows is about the study's own risks.")
    if format is Format.JSON:
        output.print_json(answer.record)
    elif format is Format.CSV:
        output.print_csv(answer.frame)
    else:
        print(f"{cut.study.title}, {cut.standing} cut. {words.judged_sentence(evidence)}\n")
        _print_models(evidence)
        if apparent := words.apparent_groups(evidence):
            print(apparent)
        print(f"Interactions. {words.interactions_sentence(evidence)}")
        print(f"Between {evidence.calibration.names.plural}. {words.contrasts_sentence(evidence)}")
        print(f"Proportional hazards. {words.proportionality_sentence(evidence)}")
        print(f"Stability. {words.stability_sentence(evidence)}")
        print(f"Smooth model. {words.smooth_sentence(evidence)}")
        print(f"Association rules. {words.rules_sentence(evidence)}")
