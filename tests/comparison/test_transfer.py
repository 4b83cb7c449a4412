"""A second cohort's statistics against R, and its verdict against planted faults."""

import numpy as np
import pandas as pd
import pytest

from analytics.apply.second_cohort import read_second_cohort, starting_values, validate_on
from analytics.comparison.records import validation_record
from analytics.intake.reading.table import Table
from analytics.studies.spec import make_spec
from components.figures.curves import Scale
from components.figures.evidence import judged_curves_figure
from components.tables.second_cohort import cohorts_table
from components.text import second_cohort as words
from tests.clinics import opened
from tests.comparison.two_cohorts import fit_study, patients
from tests.r import run_r

STUDY_HAZARDS = (0.02, 0.05, 0.12, 0.3)


def staged(n, seed, hazards=STUDY_HAZARDS, shares=None):
    rng = np.random.default_rng(seed)
    nodes = rng.choice(4, n, p=shares)
    event, censor = rng.exponential(1 / np.take(hazards, nodes)), rng.uniform(3, 10, n)
    outcome = {"years": np.minimum(event, censor), "diabetes": event < censor}
    return pd.DataFrame({"nodes": nodes * 2.0, "marker": rng.normal(9, 2, n), **outcome})


def validated(cut, frame):
    table = Table(frame)
    spec = make_spec(starting_values(cut.study, table))
    return validate_on(cut, read_second_cohort(cut, table, spec, {}), "Elsewhere")


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    path = tmp_path_factory.mktemp("staged") / "study"
    return opened(fit_study(path, staged(12_000, 0), ("hierarchy",), horizon=5), clusters=4)


@pytest.mark.parametrize(
    ("hazards", "held", "opening"),
    [
        (STUDY_HAZARDS, (True, True, True), "The ranking, the order of the clusters and the abs"),
        (np.divide(STUDY_HAZARDS, 2), (True, True, False), "The absolute risks did not carry"),
        ((0.06, 0.08, 0.1, 0.14), (True, True, False), "The absolute risks did not carry"),
        ((0.06, 0.02, 0.12, 0.3), (True, False, False), "The order of the clusters and the abs"),
        ((0.3, 0.12, 0.05, 0.02), (False, False, False), "The ranking, the order of the clusters"),
    ],
)
def test_the_verdict_names_what_failed_first(four, hazards, held, opening):
    found = validated(four, staged(5000, 1, hazards))
    record = validation_record(found)
    assert (record["ranking_held"], record["order_held"], record["risks_held"]) == held
    assert record["verdict"].startswith(opening)
    assert [each.held for each in words.findings(found)] == sorted(held)


def test_a_reversal_is_named_with_its_risks(four):
    found = validated(four, staged(5000, 1, (0.06, 0.02, 0.12, 0.3)))
    *_, second, lowest = found.calibration.groups
    said = words.findings(found)[0].detail
    assert said.startswith(f"Cluster {lowest.id} should be below cluster {second.id}")
    assert "could be chance" not in said


def test_too_few_events_or_too_short_a_follow_up_vouch_for_nothing(four):
    few = validated(four, staged(14, 1))
    assert few.verdict.headline.endswith("the absolute risks cannot be judged in Elsewhere.")
    assert [each.held for each in words.findings(few)] == [None] * 3
    frame = staged(3000, 1)
    short = frame.assign(years=frame.years.clip(upper=2), diabetes=frame.years < 2)
    record = validation_record(validated(four, short))
    assert (record["ranking_held"], record["order_held"], record["risks_held"]) == (
        True,
        None,
        None,
    )
    assert record["observed_over_expected"]["estimate"] is None


def test_the_cohorts_differ_most_where_one_has_nobody(four):
    frame = staged(2000, 1, shares=(0, 0.5, 0.25, 0.25))
    found, own = validated(four, frame), staged(12_000, 0)
    assert words.differences_sentence(found) == (
        "The cohorts differ most in Nodes = 0 (nobody in Elsewhere, against "
        f"{(own.nodes == 0).mean():.0%} in the study)."
    )
    spread = np.sqrt((own.nodes.var(ddof=0) + frame.nodes.var(ddof=0)) / 2)
    row = cohorts_table(found).set_index("Characteristic").loc["Nodes"]
    assert (
        row["Standardised difference"] == f"{(frame.nodes.mean() - own.nodes.mean()) / spread:+.2f}"
    )
    assert not validated(four, staged(2000, 1)).case_mix.most_different


def test_the_figure_gives_the_numbers_at_risk_at_its_ticks(four):
    frame = staged(900, 1)
    layout = judged_curves_figure(validated(four, frame), Scale.RISK)["layout"]
    shown = " ".join(note["text"] for note in layout["annotations"])
    for tick in layout["xaxis"]["tickvals"]:
        at_risk = (frame.years >= tick).groupby(frame.nodes).sum()[::-1]
        assert "<br>".join(map(str, at_risk)) in shown


@pytest.mark.parametrize("view", [{"clusters": 4}, {"clusters": 9, "classes": 3}])
def test_every_statistic_agrees_with_r(cutline, tmp_path, view):
    study = fit_study(tmp_path / "study", patients(2500, 0), ("hierarchy",), horizon=5)
    frame = patients(1200, 1).assign(years=lambda f: (f.years * 1.4).round(1) + 0.1)
    frame.to_csv(file := tmp_path / "other.csv", index=False)
    flags = [text for key, value in view.items() for text in (f"--{key}", value)]
    found = cutline("validate", study.path, file, *flags, "--format", "json").json
    cutline("predict", study.path, file, *flags, "--out", tmp_path / "placed.csv")
    placed = pd.read_csv(tmp_path / "placed.csv")
    between = found["between_clusters"]
    r = run_r(
        f"""
        y <- Surv(d$years, d$event)
        all <- summary(survfit(y ~ 1, conf.type = "log-log"), times = 5)
        slope <- coxph(y ~ log(-log(1 - d$risk)))
        ratios <- coxph(y ~ relevel(factor(d$group), "{between["reference"]}"))
        each <- summary(survfit(y ~ d$group, conf.type = "log-log"), times = 4)
        benefit <- sapply(c(0.1, 0.2), function(p) {{
          flagged <- d$risk >= p
          risk <- 1 - summary(survfit(y[flagged] ~ 1), times = 5)$surv
          mean(flagged) * (risk - (1 - risk) * p / (1 - p))
        }})
        list(
          ratio = (1 - c(all$surv, all$upper, all$lower)) / mean(d$risk),
          slope = c(coef(slope), confint(slope)),
          ratios = unname(exp(cbind(coef(ratios), confint(ratios)))),
          curves = cbind(each$n.risk, 1 - each$surv, 1 - each$upper, 1 - each$lower),
          benefit = benefit
        )""",
        d={
            "years": frame.years,
            "event": frame.diabetes.astype(int),
            "risk": placed.predicted_risk,
            "group": placed["class" if "classes" in view else "cluster"],
        },
    )

    def limits(value):
        return [value[key] for key in ("estimate", "lower", "upper")]

    def by_id(rows):
        return sorted(rows, key=lambda row: row["id"])

    assert limits(found["observed_over_expected"]) == pytest.approx(r["ratio"], rel=1e-6)
    assert limits(found["calibration_slope"]) == pytest.approx(r["slope"], rel=1e-6)
    others = [row for row in by_id(between["clusters"]) if row["id"] != between["reference"]]
    ratios = np.array([limits(row["hazard_ratio"]) for row in others])
    assert ratios == pytest.approx(r["ratios"], rel=1e-5)
    at = found["curves"]["time"].index(4)
    keys, rows = ("at_risk", "risk", "lower", "upper"), by_id(found["curves"]["clusters"])
    assert np.array([[row[k][at] for k in keys] for row in rows]) == pytest.approx(r["curves"])
    own = found["models"][0]["model"]
    benefit = {
        row["threshold"]: row["value"] for row in found["net_benefit"] if row["model"] == own
    }
    assert [benefit[0.1], benefit[0.2]] == pytest.approx(r["benefit"])
