"""`cutline clusters`: the clusters or the classes of a view."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from components.commands import output
from components.commands.options import Format

if TYPE_CHECKING:
    from analytics.studies.views import StudyView

_LONGEST_RULE = 2


def _judged(cut: "StudyView") -> str:
    from components.text.numbers import concordance_text

    grouping = cut.grouping
    return (
        f"{grouping.judged_on.capitalize()} concordance {concordance_text(grouping.concordance)}."
    )


def class_lines(cut: "StudyView") -> Iterator[str]:
    """A view's classes in a line each, with the paths that lead most patients to them."""
    from analytics.hierarchy.clusters import describe_groups
    from analytics.hierarchy.paths import rule_text
    from analytics.wording import counted
    from components.text import risks
    from components.text.numbers import percent

    if cut.classes == 1:
        yield cut.stage.why_unsplit or risks.NO_CLASSES
        return
    yield f"{risks.groups_text(cut.grouping)} by the {risks.risk_phrase(cut)}. {_judged(cut)}"
    for group in describe_groups(cut.grouping):
        rule, more = rule_text(group.rule[:_LONGEST_RULE], short=True), group.rule[_LONGEST_RULE:]
        rule += f" OR {counted(len(more), 'more path')}" if more else ""
        patients = counted(group.observed.patients, "patient")
        yield f"  {group.tag:<3} {percent(group.predicted_risk):>5}, {patients}: {rule}"
    yield from filter(None, [risks.ranking_doubt(cut)])


def _print_table(cut: "StudyView") -> None:
    from analytics.cohort.follow_up import describe_span
    from analytics.hierarchy.clusters import describe_groups
    from components.tables.clusters import cells, headings
    from components.text import risks
    from components.text.numbers import RULE_NAMES, height_name

    grouping, rule = cut.grouping, cut.hierarchy.criterion
    merged = f" from {risks.groups_text(cut.by_cluster)}" if cut.classes else ""
    print(
        f"{cut.study.title}: {risks.groups_text(grouping)}{merged} ({cut.standing} cut, "
        f"{height_name(rule)} {cut.height:g}, {RULE_NAMES[rule].lower()} rule). Risks at "
        f"{describe_span(cut.horizon, cut.stage.time_unit, cut.origin)}. {_judged(cut)}"
    )
    rows = [cells(group) for group in describe_groups(grouping)]
    # An alternative reads best on a line of its own.
    table = {
        name: [row[key].text.replace("] OR [", "]\nOR [") for row in rows]
        for key, name in headings(grouping).items()
        if key != "rate"
    }
    output.print_table(table, words=list(table)[-1:])
    print(f"{risks.risk_footnote(cut.stage, cut.study.spec)} {risks.update_note(cut)}".strip())
    if cut.classes == 1:
        print(risks.NO_CLASSES)
    elif not cut.classes and len(cut.nodes) > 1:
        print(f"For a few risk classes, add --classes {'auto' if cut.hierarchy.classes else 4}.")


def clusters(cut: "StudyView", format: Format = None) -> None:
    """List the clusters at a cut, or their classes, by falling predicted risk."""
    from components.tables.clusters import group_frame

    if cut.stage.why_unsplit:
        output.note(cut.stage.why_unsplit)
    if format == "json":
        output.print_json(cut.record())
    elif format == "csv":
        output.print_csv(cut.study.spec.marked(group_frame(cut)))
    else:
        _print_table(cut)
