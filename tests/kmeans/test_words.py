from types import SimpleNamespace

import pytest

from analytics.comparison.accuracy import Accuracy
from analytics.kmeans.prediction import OutcomeAccuracy
from analytics.studies.kmeans import read_kmeans
from analytics.survival.concordance import Estimate
from components.figures.kmeans_clusters import boxes_figure
from components.tables.kmeans import clusters_table
from components.text.kmeans import accuracy_reading, verdict_method
from tests.kmeans_studies import small_register


@pytest.mark.parametrize(
    ("clusters", "cox", "events", "held_out", "words"),
    [
        (0.65, 0.75, 200, 900, "rank held-out patients worse than a Cox model"),
        (0.75, 0.65, 200, 900, "rank held-out patients better than a Cox model"),
        (0.748, 0.751, 200, 900, "about as well as a Cox model"),
        (0.51, 0.53, 200, 900, "is shown to be useful (concordance 0.51 against 0.53)"),
        (0.65, 0.95, 6, 900, "too few events"),
        (0.65, 0.75, 200, 0, "apparent concordance of 4 clusters is 0.65, against 0.75"),
    ],
)
def test_clusters_are_set_against_cox_by_the_evidence_pages_rules(
    clusters, cox, events, held_out, words
):
    rest, gain = (None, None, "", ()), Estimate(clusters - cox, 0.01)
    models = (
        Accuracy("kmeans_4", "", Estimate(clusters, 0.02), gain, *rest),
        Accuracy("cox", "", Estimate(cox, 0.02), None, *rest),
    )
    accuracy = OutcomeAccuracy("Death", False, True, events, models)
    found = SimpleNamespace(judged_on="held-out" if held_out else "apparent")
    assert words in accuracy_reading(found, accuracy, 4)


def test_the_method_names_all_nine_variables(tmp_path):
    found = read_kmeans(small_register(tmp_path / "study")[0]).clustering
    assert sum(v.title in verdict_method(found)[0] for v in found.variables) == 9


def test_the_table_and_the_boxes_follow_the_units_shown(tmp_path):
    study, frame = small_register(tmp_path / "study")
    found = read_kmeans(study).required()
    hba1c = next(variable for variable in found.variables if variable.role == "hba1c")
    assert hba1c.unit == "mmol/mol"
    percent = frame[hba1c.name] / 10.929 + 2.15
    table = clusters_table(found, found.solution(1), ("%",)).set_index("Characteristic")["All"]
    (cell,) = table[table.index.str.startswith("HbA1c (%)")]
    mean, sd = map(float, cell.rstrip(")").split(" ("))
    assert (mean, sd) == pytest.approx((percent.mean(), percent.std()), abs=0.1)
    boxes = boxes_figure(found, found.solution(1), ("%",))["data"]
    median = boxes[found.variables.index(hba1c)]["median"][0]
    assert median == pytest.approx(percent.median(), abs=0.1)
