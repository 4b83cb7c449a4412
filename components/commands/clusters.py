"""`cutline clusters`: the clusters of a view."""

from typing import TYPE_CHECKING

import typer

from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    from analytics.hierarchy.clusters import Cluster


def _row(cluster: "Cluster", name: str) -> dict[str, str]:
    from analytics.hierarchy.paths import path_text
    from components.text.numbers import percent, risk_text

    seen, held_out = cluster.observed, cluster.held_out
    return {
        "Id": f"{cluster.id} {name}".strip(),
        "Patients": f"{seen.patients:,}",
        "Events": f"{seen.events:,}",
        "SSR": f"{cluster.height:,.1f}",
        "Cum. hazard": f"{seen.cumulative_hazard:.2f}",
        "Predicted": percent(cluster.predicted_risk),
        "Observed (95% CI)": risk_text(seen.risk),
        **(
            {"Held out": f"{risk_text(held_out.risk)} of {held_out.patients:,}"} if held_out else {}
        ),
        "Path": path_text(cluster.path),
    }


@takes_view
def clusters(study: StudyArgument, view: ViewOptions, format: FormatOption = Format.TABLE) -> None:
    """List the clusters at a cut, by falling predicted risk."""
    from analytics.cohort.follow_up import describe_time
    from analytics.hierarchy.clusters import cut_concordance, describe
    from analytics.wording import counted
    from components.tables.clusters import cluster_frame, cluster_records
    from components.text import numbers as words
    from components.text.risks import risk_footnote

    cut = view.open(study)
    opened, stage = cut.study, cut.stage
    found, concordance = describe(cut), cut_concordance(cut)
    criterion = cut.hierarchy.name
    names = cut.names
    if stage.why_unsplit:
        output.note(stage.why_unsplit)
    if format is Format.JSON:
        output.print_json(
            {
                "simulated": opened.spec.simulated,
                "unweighted": bool(opened.spec.survey),
                "cut": cut.height,
                "criterion": criterion,
                "standing": cut.standing,
                "horizon": cut.horizon,
                "time_unit": stage.time_unit or None,
                "concordance": {
                    "estimate": concordance and concordance.estimate,
                    "se": concordance and concordance.se,
                    "on": stage.judged_on,
                },
                "clusters": cluster_records(found, names),
            }
        )
    elif format is Format.CSV:
        frame = cluster_frame(found, names, cut.horizon)
        output.print_csv(frame.assign(data="simulated") if opened.spec.simulated else frame)
    else:
        print(
            f"{opened.title}: {counted(len(found), 'cluster')} ({cut.standing} cut, SSR "
            f"{cut.height:g}, {words.RULE_NAMES[cut.hierarchy.criterion].lower()} rule). Risks at "
            f"{describe_time(cut.horizon, stage.time_unit)}. {stage.judged_on.capitalize()} "
            f"concordance {words.concordance_text(concordance)}."
        )
        rows = [_row(cluster, names.get(cluster.id, "")) for cluster in found]
        table = {column: [row[column] for row in rows] for column in rows[0]}
        output.print_table(table, numbers=list(table)[1:-1])
        print(risk_footnote(stage, opened.spec))


def register(cli: typer.Typer) -> None:
    cli.command()(clusters)
