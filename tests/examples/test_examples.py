import numpy as np
import pandas as pd
import pytest

from analytics.examples.listing import EXAMPLES
from analytics.examples.olmsted import olmsted_frame
from analytics.examples.prediabetes import simulate_paper_a
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import clusters_of
from analytics.hierarchy.paths import last_step
from analytics.hierarchy.view import View
from analytics.studies.stages import run_stages
from tests.cohorts import real_file


def test_olmsted_matches_the_public_copy():
    ours, theirs = olmsted_frame(), pd.read_csv(real_file("olmsted.csv"))
    pd.testing.assert_frame_equal(ours, theirs[ours.columns], check_dtype=False)


def test_olmsted_has_its_patients_and_death_as_a_competing_event(tmp_path):
    cohort = EXAMPLES["olmsted"].build(tmp_path / "study").cohort()
    assert (len(cohort), cohort.outcome.event.sum()) == (15_155, 1_058)
    assert cohort.outcome.competing
    assert not {"dbp", "chol"} & cohort.values.keys()


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    study = EXAMPLES["prediabetes"].build(tmp_path_factory.mktemp("example") / "study")
    run_stages(study, ["hierarchy"])
    assert "simulated" in study.title
    return study.hierarchies()


def test_the_published_rule_recovers_the_planted_top_splits(simulated):
    assert (simulated.patients, simulated.held_out, simulated.opens_on) == (52_139, 0, "martingale")
    tree, node, splits = simulated.rule(None).tree, 0, []
    for side in (1, 0, 0, 0):  # Down the paper's clusters 4, 8 and 14.
        splits.append(last_step(tree, simulated.candidates, tree.child[node] + 1).text)
        node = tree.child[node] + side
    assert splits == [
        "FPG > 110 mg/dL",
        "Persistent hypertension",
        "Obese",
        "Hyperlipidemia on one drug",
    ]
    assert tree.height[:3] == pytest.approx([4645, 3914, 730], rel=0.05)


def test_the_simulated_clusters_have_the_papers_sizes_and_hazards(simulated):
    cut = simulated.settle(View(cut=400))
    hazards = {
        c.observed.patients: c.observed.cumulative_hazard for c in describe_groups(clusters_of(cut))
    }
    for patients, hazard in {74: 1.02, 297: 1.0, 212: 0.91, 1276: 0.42, 736: 0.15}.items():
        assert hazards[patients] == pytest.approx(hazard, rel=0.1)


def test_a_seed_gives_the_same_simulated_cohort():
    assert simulate_paper_a(3).equals(simulate_paper_a(3))
    assert not np.array_equal(simulate_paper_a(3)["days"], simulate_paper_a(4)["days"])


def test_paths_merge_the_bands_of_a_scale_and_still_pick_out_their_patients(simulated, tmp_path):
    cohort = EXAMPLES["prediabetes"].build(tmp_path / "study").cohort()
    bins, cut = (
        simulated.candidates.bins(cohort.values, len(cohort)),
        simulated.settle(View(cut=50)),
    )
    membership, texts = cut.membership(), set()
    for index, cluster in enumerate(describe_groups(clusters_of(cut))):
        meets = np.all([step.allowed[bins[:, step.factor]] for step in cluster.rule[0]], axis=0)
        assert np.array_equal(meets, membership == index)
        (glucose,) = (step.text for step in cluster.rule[0] if "FPG" in step.text)
        texts.add(glucose)
    assert texts == {"FPG ≤ 100 mg/dL", "100 < FPG ≤ 110 mg/dL", "FPG > 110 mg/dL"}
