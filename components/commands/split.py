"""`cutline split`: a split of one's own choosing."""

from typing import TYPE_CHECKING, Annotated

from analytics.errors import UserError
from components.commands import output
from components.commands.options import Format, Text, option

if TYPE_CHECKING:
    from analytics.studies.views import StudyView


def split(
    cut: "StudyView",
    node: Annotated[int, option("ID", "The node to split; 0 is everyone.")] = 0,
    by: Annotated[Text, option("COL", "Split on this risk factor.")] = None,
    at: Annotated[float | None, option("V", "From this value up. By default the best.")] = None,
    clinical: Annotated[
        bool, option(None, "At the best of the factor's clinical cut-offs.", "--clinical")
    ] = False,
    save: Annotated[Text, option("NAME", "Regrow below it, and save the result.")] = None,
    undo: Annotated[Text, option("NAME", "Remove a saved split.")] = None,
    format: Format = None,
) -> None:
    """List the best splits of a node, or choose your own and regrow the hierarchy below it."""
    import pandas as pd

    from analytics.hierarchy.choices import Choices
    from analytics.studies.own_splits import save_split, undo_split
    from components.tables.splits import choice_record, choice_row, gain_name

    if by is None and (at is not None or clinical or save is not None):
        raise UserError("Name the risk factor to split on, with --by.")
    if undo is not None:
        if by is not None:
            raise UserError("Give only one of --undo and --by.")
        undo_split(cut.study, undo)
        output.note(f'Removed the split "{undo}".')
        return
    with output.progress_bar("Trying the splits"):
        choices = Choices(cut, cut.study.cohort(), node)
        found = choices.competing() if by is None else [choices.on(by, at, clinical)]
    if not found:
        raise UserError(f"No split of node {node} gains anything. Choose one with --by.")
    if save is not None:
        with output.progress_bar("Growing the hierarchy below it"):
            name = save_split(cut.study, choices, found[0], save).criterion
        output.note(f'Saved "{name}". It is exploratory. See it with --view "{name}".')
    records = [choice_record(choice, cut.stage.candidates) for choice in found]
    if format == "json":
        output.print_json({"simulated": cut.study.spec.simulated, "node": node, "splits": records})
    elif format == "csv":
        output.print_csv(cut.study.spec.marked(pd.DataFrame(records)))
    else:
        print(
            f"{cut.study.title}: node {node}, {len(choices.rows):,} training patients. "
            f"The gain is the {gain_name(cut.hierarchy.criterion)}."
        )
        table = pd.DataFrame(map(choice_row, found))
        output.print_table(table, words=table.columns.drop("Gain"))
