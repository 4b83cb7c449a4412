import pickle

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import analytics
from analytics import SubgroupTree, UserError
from tests.clinics import AWKWARD, clinic_frame

FRAME = clinic_frame(1500).rename(columns={AWKWARD: "marker"})
X = FRAME[["fpg", "smoker", "region", "marker"]]
Y = np.rec.fromarrays([FRAME["diabetes"] == 1, FRAME["years"]], names="Status,Survival")


@pytest.fixture(scope="module")
def tree():
    return SubgroupTree(clusters=8, horizon=5).fit(X, Y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_gives_the_clusters_and_risks_of_a_study_that_holds_nobody_out():
    # Names with no clinical role: a role would bring its usual cut-offs.
    own = X.set_axis(["a", "b", "c", "d"], axis=1)
    frame = own.join(FRAME[["years", "diabetes"]])
    settings = {"time": "years", "event": "diabetes", "holdout": 0, "horizon": 5}
    study = analytics.fit(frame, **settings, categories="b", only="hierarchy")
    expected = study.predict(own, clusters=8, classes=3)
    tree = SubgroupTree(8, classes=3, horizon=5).fit(own, Y)
    np.testing.assert_allclose(tree.predict(own), expected["predicted_risk"], rtol=1e-6)
    assert tree.apply(own).tolist() == expected["class"].fillna(-1).tolist()


def test_the_score_is_harrells_concordance_whatever_the_fields_order(tree):
    expected = concordance_index(Y["Survival"], -tree.predict(X), Y["Status"])
    assert tree.score(X, Y) == tree.score(X, Y[["Survival", "Status"]]) == pytest.approx(expected)


def test_it_works_in_a_pipeline_on_arrays_under_cross_validation():
    pipeline = make_pipeline(SimpleImputer(), SubgroupTree(clusters=np.int64(4)))
    numbers = X[["fpg", "marker"]].to_numpy()
    scores = cross_val_score(pipeline, numbers, Y, cv=2, error_score="raise")
    risks = clone(pipeline).fit(numbers[750:], Y[750:]).predict(numbers[:750])
    by_hand = concordance_index(Y["Survival"][:750], -risks, Y["Status"][:750])
    assert scores[0] == pytest.approx(by_hand) and len(set(risks)) == 4


@pytest.mark.parametrize("form", [pd.DataFrame.to_numpy, pd.DataFrame.convert_dtypes])
def test_other_forms_of_the_table_give_the_same_risks(tree, form):
    assert clone(tree).fit(form(X), Y).predict(form(X)).tolist() == tree.predict(X).tolist()


def test_a_new_level_stops_its_row_and_a_pickle_predicts_the_same(tree):
    assert (tree.apply(X.assign(smoker="Pipe")) == -1).any()
    assert pickle.loads(pickle.dumps(tree)).predict(X).tolist() == tree.predict(X).tolist()


def test_bad_input_is_refused(tree):
    with pytest.raises(NotFittedError):
        clone(tree).predict(X)
    with pytest.raises(ValueError, match="feature names"):
        tree.predict(X[X.columns[::-1]])
    with pytest.raises(UserError, match="finite numbers"):
        tree.predict(X.assign(fpg="high"))
    with pytest.raises(UserError, match="record array"):
        clone(tree).fit(X, FRAME[["age", "years"]])
    with pytest.raises(UserError, match="classes= takes"):
        SubgroupTree(classes="few").fit(X, Y)
