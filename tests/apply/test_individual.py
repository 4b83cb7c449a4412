from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analytics.apply.individual import NEGLIGIBLE, individual_model
from analytics.apply.lookup import own_risk
from analytics.apply.scoring import score_table
from analytics.intake.reading.table import Table
from tests.clinics import AWKWARD, clinic_frame, fitted, measurements, opened


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    study = fitted(tmp_path_factory.mktemp("individual") / "study", clinic_frame())
    return opened(study, clusters=2, horizon=4)


def scored(view, frame):
    return score_table(view, Table(frame)).frame


def test_a_whole_row_gets_the_smooth_models_risk_with_gaps_like_the_studys_own(view):
    found = scored(view, clinic_frame())
    expected = view.stage.smooth.risk(view.study.cohort().values, 4)
    np.testing.assert_allclose(found["individual_risk"], expected)
    lacks = clinic_frame()["fpg"].isna()
    assert found["individual_unknown"].str.contains("FPG").tolist() == lacks.tolist()


@pytest.mark.parametrize(
    ("column", "value", "label"),
    [
        ("smoker", None, "Smoker"),
        ("smoker", "maybe", "Smoker"),
        ("region", "Atlantis", "Region"),
        ("fpg", ">9", "FPG"),
        (AWKWARD, 90, "score"),
    ],
)
def test_a_value_that_matters_and_cannot_be_used_leaves_the_risk_empty(view, column, value, label):
    frame = clinic_frame(30).dropna().astype({column: object}).reset_index(drop=True)
    frame.loc[0, column] = value
    found = scored(view, frame)
    assert np.isnan(found["individual_risk"][0]) and label in found["individual_unknown"][0]
    assert found["individual_risk"][1:].notna().all()


@pytest.mark.parametrize("scale", [None, 18])
def test_an_absent_or_refused_column_is_not_taken_for_the_studys_own_gaps(view, scale):
    frame = clinic_frame(30)
    frame = frame.assign(fpg=scale * frame["fpg"]) if scale else frame.drop(columns="fpg")
    found = scored(opened(view.study, clusters=1), frame)
    assert found["individual_risk"].isna().all()


def test_a_column_that_hardly_matters_may_be_absent_and_is_named(view):
    whole, found = (scored(view, clinic_frame().drop(columns=c)) for c in ([], ["sex"]))
    assert found["individual_unknown"].str.contains("Sex").all()
    ratio = found["individual_risk"] / whole["individual_risk"]
    assert ratio.between(1 / NEGLIGIBLE, NEGLIGIBLE).all() and (ratio != 1).any()


def test_giving_what_is_wanted_brings_a_risk_near_that_of_the_whole_row(view):
    study, row = view.study, clinic_frame(9, seed=4).dropna().head(1)
    model, known = individual_model(view.stage, study.cohort()), measurements(study, row.iloc[0])

    def risk(values):
        return own_risk(model, 4, study.intake().recipe, {}, values)

    assert risk(known).risk == pytest.approx(scored(view, row)["individual_risk"][0])
    wanted = [factor.name for factor in risk({}).wanted]
    assert {"fpg", "smoker", "region"} < set(wanted) and len(wanted) < len(model.factors)

    def given(factors):
        return risk({s.name: known[s.name] for s in study.intake().recipe.sources_of(factors)})

    some = given(wanted)
    assert 1 / NEGLIGIBLE < some.risk / risk(known).risk < NEGLIGIBLE
    assert given(wanted[1:]).risk is None


def test_a_study_with_no_smooth_model_has_no_individual_risk(view):
    older = replace(view, stage=replace(view.stage, smooth=None))
    assert "individual_risk" not in scored(older, pd.DataFrame({"fpg": [5.0]}))
