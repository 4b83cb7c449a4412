"""Cohort: who is in, who was left out, and what is missing."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.follow_up import describe_time
from analytics.cohort.model import AGE
from analytics.intake.decisions import CROSS_VALIDATED, FlowStep, Suspicion
from analytics.intake.record import Intake
from analytics.intake.summary import FollowUpSummary
from analytics.wording import counted
from components.figures.cohort import MOST_BARS, missing_figure, overall_curve
from components.pages import Page
from components.server.address import Address
from components.tables import cohort as tables
from components.text.numbers import percent
from components.widgets import ui


def _box(patients: int, label: str, kind: str = "") -> Component:
    return ui.div(f"flow-box {kind}", html.Strong(f"{patients:,}"), html.Span(label))


def _step(step: FlowStep) -> Component:
    words = f"{step.label}. {step.remark}" if step.remark else step.label
    return html.Li([html.Strong(f"−{step.removed:,}" if step.removed else "0"), words])


def _flow(intake: Intake) -> Component:
    first, held_out, steps = intake.follow_up[0], intake.held_out, list(map(_step, intake.flow[1:]))
    training_events = counted(first.events - first.held_out_events, "event")
    use = "for training and cross-validation" if intake.cross_validated else "for training"
    parts = [_box(intake.patients - held_out, f"{use}, with {training_events}")]
    if held_out:
        parts.append(_box(held_out, f"held out, with {counted(first.held_out_events, 'event')}"))
    judged = (
        "Training patients choose the clusters. Held-out patients influence nothing that is "
        "fitted, and are used to judge it."
        if held_out
        else "Nobody is held out, so accuracy is apparent: it is judged on the patients who chose "
        "the clusters, and will be too high."
    )
    return ui.card(
        "Who is in",
        _box(intake.flow[0].remaining, "patients in the file") if steps else None,
        html.Ul(steps, className="flow-steps") if steps else None,
        _box(intake.patients, "patients in the cohort", "main"),
        ui.div("flow-parts", *parts),
        ui.small(intake.flow[0].remark) if intake.flow[0].remark else None,
        ui.method(
            "A patient is counted at the first step that leaves them out. A missing risk factor "
            "leaves nobody out, unless a step says so.",
            CROSS_VALIDATED if intake.cross_validated else judged,
        ),
        tools=ui.downloads("flow"),
    )


def _follow_up_stats(follow_up: FollowUpSummary, patients: int, unit: str) -> Component:
    longest = tables.duration(follow_up.longest or float(follow_up.curve.time[-1]), follow_up, unit)
    median = tables.duration(follow_up.median_follow_up, follow_up, unit)
    stats = [
        ui.stat(
            "Events", f"{follow_up.events:,}", f"{percent(follow_up.events / patients)} of all"
        ),
        ui.stat("Median follow-up", median, f"longest {longest}"),
    ]
    if rates := follow_up.rate(unit):
        # To the same decimals, as a median with its quartiles is.
        rate, interval = tables.quartile_texts([tuple(sorted(rates))])[0].strip(")").split(" (")
        stats.append(ui.stat("Rate per 1,000 person-years", rate, f"95% CI {interval}"))
    if follow_up.median_time is not None:
        reached = tables.duration(follow_up.median_time, follow_up, unit)
        start = describe_time(float(follow_up.curve.time[0]), unit)
        whose = "" if follow_up.curve.low is None else f"if event-free at {start}"
        label = "Median age at the event" if unit == AGE else "Median time to the event"
        limits = (tables.duration(each, follow_up, unit) for each in follow_up.median_limits)
        interval = "95% CI {} to {}".format(*limits) if follow_up.median_limits else ""
        stats.append(ui.stat(label, reached, ", ".join(filter(None, (interval, whose)))))
    return ui.div("stats", *stats)


def _follow_up(intake: Intake, chosen: int) -> Component:
    names = dict(enumerate(each.name for each in intake.follow_up))
    chosen = chosen if chosen in names else 0
    follow_up, unit = intake.follow_up[chosen], intake.recipe.time_unit
    return ui.card(
        f"Follow-up: {follow_up.name}",
        _follow_up_stats(follow_up, intake.patients, unit),
        ui.graph(overall_curve(follow_up, unit), "Overall risk", 290),
        ui.small(tables.competing_sentence(follow_up)),
        ui.method(
            "The band is the 95% interval, and the curve fades where fewer than ten patients are "
            "at risk. Median follow-up is by reverse Kaplan-Meier: how long patients would have "
            "been followed, had the event not ended it. The rate's interval is exact, for a "
            "Poisson count."
        ),
        tools=ui.switch("Outcome", "outcome", names, chosen) if len(names) > 1 else None,
    )


def _baseline(intake: Intake) -> Component:
    factors, further = (tables.baseline_text(intake, factors=each) for each in (True, False))
    parts = [ui.table(factors, "Risk factors at baseline")]
    if len(further):
        parts += [
            html.H3("Further variables, which the hierarchy does not split on"),
            ui.table(further, "Further variables at baseline"),
        ]
    return ui.card(
        "At baseline",
        ui.small(tables.baseline_key(intake)),
        *parts,
        tools=ui.downloads("baseline"),
        className="baseline",
    )


def _missing(intake: Intake) -> Component:
    rows = tables.missing_rows(intake)
    if not rows:
        return ui.card("Missing values", ui.muted("No value is missing."))
    height = 60 + 24 * min(len(rows), MOST_BARS)
    more = f"The {MOST_BARS} most often missing, of {len(rows):,}. The download has them all."
    return ui.card(
        "Missing values",
        ui.graph(missing_figure(rows, intake.patients), "Missing values", height),
        ui.small(more) if len(rows) > MOST_BARS else None,
        ui.method(
            "The hierarchy fills in nothing: at each split, patients with the value missing go to "
            "the side that fits them better, and the path says so. K-means and Cox models use "
            "imputed values.",
            title="What happens to them",
        ),
        tools=ui.downloads("missing"),
    )


def _decisions(intake: Intake) -> list[Component]:
    left_out = ui.table(tables.left_out_frame(intake), "Columns left out", ())
    cards = [ui.card("Not risk factors", left_out)]
    if intake.not_available:
        absent = ui.table(tables.not_available_frame(intake), "Table 1 factors not available", ())
        cards.append(ui.card("Table 1 factors that this file cannot give", absent))
    if intake.notes:
        notes = html.Ul([html.Li(note) for note in intake.notes], className="cohort-notes")
        cards.append(ui.card("Noticed in the file", notes))
    return cards


def _warning(suspicious: list[Suspicion]) -> Component | None:
    if not suspicious:
        return None
    doubts = " ".join(f'"{each.column}" {each.why}.' for each in suspicious[:10])
    advice = " A risk factor that was not known at baseline makes every result look too good."
    return ui.notice([html.Strong("Check: "), doubts, advice], "warn")


def layout(address: Address) -> Component:
    intake = _intake(address)
    side = ui.div("stack", _flow(intake), _missing(intake), *_decisions(intake))
    follow_up = _follow_up(intake, address.get("outcome", int) or 0)
    return ui.div(
        "stack",
        ui.answer(tables.cohort_sentence(intake), tables.cohort_detail(intake)),
        _warning(intake.unanswered(address.study.spec)),
        ui.div("cohort", side, ui.div("stack", follow_up, _baseline(intake))),
    )


def _intake(address: Address) -> Intake:
    return address.study.intake().shown(address.units)


_TABLES = {
    "flow": lambda address: tables.flow_frame(address.study.intake()),
    "baseline": lambda address: tables.baseline_frame(_intake(address)),
    "missing": lambda address: tables.missing_frame(address.study.intake()),
}
PAGE = Page("cohort", "Cohort", layout, needs="intake", tables=_TABLES)
