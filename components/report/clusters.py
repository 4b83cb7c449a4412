"""The report's clusters: dendrogram, table and curves."""

from collections.abc import Mapping

import numpy as np

from analytics.cohort.follow_up import describe_time
from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_GROUP
from analytics.disclosure.model import ExactRelease, Release, ReleasedCluster, RoundedRelease, Seen
from components.figures.curves import Scale, shown_time
from components.figures.style import risk_colour
from components.report import figures
from components.report.blocks import Block, Grid, Plot, Row, Section
from components.report.cohort import WITHHELD, few
from components.report.methods import unsplit_sentence
from components.text.numbers import figure_text, percent, risk_text
from components.text.risks import deaths_note, within

_SEEN = ("Patients", "Events", "Risk (95% CI)")


def _seen(seen: Seen) -> tuple[str, str, str]:
    if seen.patients is None:
        return WITHHELD, WITHHELD, WITHHELD
    events = f"≤{REDACTED_UP_TO}" if seen.events is None else f"{seen.events:,}"
    return f"{seen.patients:,}", events, risk_text(seen.risk) if seen.risk else WITHHELD


def _row(cluster: ReleasedCluster, *cells: str, below: str = "") -> Row:
    return Row((str(cluster.id), *cells), risk_colour(cluster.relative_risk), below)


def _risk_note(release: Release) -> str:
    if isinstance(release, RoundedRelease):
        note = (
            f"{WITHHELD} Withheld: too few patients, or too few events by the horizon. Intervals "
            "do not allow for the rounding."
        )
    else:
        note = (
            f"{WITHHELD} Withheld: fewer than {SMALLEST_GROUP} patients, in all or still followed "
            "at the horizon, or a count that would give such a group by subtraction."
        )
    note += " Training patients chose the splits, so risks in all patients overstate the extremes."
    return f"{note} {deaths_note(release.cut.stage)}".strip()


def _risk_table(release: Release, names: Mapping[int, str]) -> Grid:
    first = ("Cluster", "Predicted risk")[: 1 + (release.clusters[0].predicted_risk is not None)]
    parts = ("Observed in all patients", "Observed in held-out patients")[
        : 1 + bool(release.cut.stage.held_out)
    ]
    rows = [
        _row(
            cluster,
            *(() if cluster.predicted_risk is None else (percent(cluster.predicted_risk),)),
            *_seen(cluster.everyone),
            *(_seen(cluster.held_out) if cluster.held_out else ()),
            below=": ".join(filter(None, (names.get(cluster.id), cluster.path))),
        )
        for cluster in release.clusters
    ]
    return Grid(
        f"Risk {within(release.cut)}. Events are over the whole follow-up",
        (*first, *_SEEN * len(parts)),
        rows,
        _risk_note(release),
        (("", len(first)), *((part, len(_SEEN)) for part in parts)),
    )


def _hazard_table(release: ExactRelease) -> Grid:
    at = describe_time(release.cut.horizon, release.cut.stage.time_unit)
    hazard = f"Cumulative {'cause-specific ' * release.cut.stage.competing}hazard at {at}"
    rate = ("Events per 1,000 person-years",) if any(c.rate for c in release.clusters) else ()
    rows = [
        _row(
            cluster,
            WITHHELD if cluster.height is None else f"{cluster.height:,.1f}",
            WITHHELD if cluster.hazard is None else f"{cluster.hazard:.3f}",
            *[WITHHELD if cluster.rate is None else figure_text(cluster.rate)] * len(rate),
        )
        for cluster in release.clusters
    ]
    return Grid("Hazards", ("Cluster", "SSR (training)", hazard, *rate), rows)


def _dendrogram(release: Release) -> Plot:
    measure = "rate of events" if isinstance(release, RoundedRelease) else "risk"
    colours = (
        f"Orange and red are above the cohort's {measure}, and blue below. Labels name the higher "
        "side."
    )
    if all(cluster.height is not None for cluster in release.clusters):
        drawn = figures.ssr_dendrogram(release)
        heights = (
            "Height is the sum of squared martingale residuals (SSR), and the line is the cut."
        )
    else:
        drawn = figures.events_dendrogram(release)
        heights = "Height is the events in the table below: SSR would give withheld counts away."
    return Plot("The hierarchy", drawn, figures.DENDROGRAM_HEIGHT, f"{heights} {colours}")


def clusters_section(release: Release, names: Mapping[int, str]) -> Section:
    blocks: list[Block] = (
        [unsplit_sentence(release.cut.stage)] if release.cut.stage.why_unsplit else []
    )
    if len(release.clusters) > 1:
        blocks.append(_dendrogram(release))
    blocks.append(_risk_table(release, names))
    if isinstance(release, ExactRelease):
        blocks.append(_hazard_table(release))
    return Section("The clusters", blocks)


def _at_risk(release: Release) -> Grid:
    last = release.curves.time[-1] if isinstance(release, ExactRelease) else release.times[-1]
    divisor, unit = shown_time(float(last), release.cut.stage.time_unit)
    return Grid(
        f"Patients at risk, by follow-up ({unit or 'time'})",
        ("Cluster", *(f"{time / divisor:.4g}" for time in release.times)),
        [
            _row(cluster, *(f"{count:,}" if count else few(release) for count in counts))
            for cluster, counts in zip(release.clusters, release.at_risk.tolist(), strict=True)
        ],
    )


def curves_section(release: Release) -> Section:
    height, blocks = 460 if len(release.clusters) > 9 else 360, list[Block]()
    if isinstance(release, ExactRelease):
        note = (
            "All patients. Bands are 95% intervals of the highest and lowest clusters, and the "
            f"dashed line is the horizon. A curve ends at fewer than {SMALLEST_GROUP} at risk; the "
            "dotted one of the whole cohort ends where it would give such a tail away."
        )
        risk, loglog = (figures.exact_curves(release, s) for s in (Scale.RISK, Scale.LOGLOG))
        parallel = "Lines are parallel where hazards are proportional."
        blocks = [Plot("Risk over time", risk, height, note), _at_risk(release)]
        blocks += [Plot("LOGLOGS plot", loglog, height, parallel)] * (len(release.clusters) > 1)
    elif isinstance(release, RoundedRelease):
        note = f"A point needs more than {REDACTED_UP_TO} events, and enough patients at risk."
        if not np.isnan(release.risks).all():
            blocks.append(Plot("Risk over time", figures.rounded_curves(release), 400, note))
        blocks.append(_at_risk(release))
    return Section("Curves", blocks)
