"""Each clinical limit at its edge, as guidelines print it in either unit."""

import numpy as np
import pandas as pd
import pytest

from analytics.cohort.model import RiskFactor
from analytics.cohort.roles import ROLES
from analytics.comparison.framingham import framingham_points
from analytics.intake.formats import Table
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec


@pytest.mark.parametrize(
    ("role", "standard", "other"),
    [
        ("fpg", (99, 100), (5.5, 5.6)),
        ("fpg", (109, 110), (6.0, 6.1)),
        ("fpg", (125, 126), (6.9, 7.0)),
        ("hba1c", (5.6, 5.7), (38, 39)),
        ("hba1c", (6.4, 6.5), (47, 48)),
        ("hdl", (39, 40), (1.0, 1.03)),
        ("hdl", (49, 50), (1.2, 1.29)),
        ("ldl", (129, 130), (3.3, 3.4)),
        ("triglycerides", (149, 150), (1.6, 1.7)),
    ],
)
def test_a_limit_includes_its_edge_in_both_units_and_across_them(role, standard, other):
    about, unit = ROLES[role], ROLES[role].units[1]
    place = [cutoff.value for cutoff in about.cutoffs].index(standard[1])
    standard, other = np.array(standard, dtype=float), np.array(other, dtype=float)
    factor = RiskFactor(role, role, about.kind, unit, role, cutoffs=about.cutoffs_in(unit))
    for values, edge in (
        (standard, about.cutoffs[place].edge),
        (about.standard(other, unit), about.cutoffs[place].edge),
        (other, about.cutoffs_in(unit)[place].edge),
        (about.as_in(factor, standard, about.unit), about.cutoffs_in(unit)[place].edge),
    ):
        assert (values >= edge).tolist() == [False, True]


@pytest.mark.parametrize(
    ("columns", "factor", "points"),
    [
        ({"fpg": [5.5, 5.6]}, "fpg_raised", 10),
        ({"tg": [1.6, 1.7]}, "lipid", 3),
        ({"tg": [149, 150]}, "lipid", 3),
        ({"ldl": [3.3, 3.4]}, "lipid", 0),
        ({"hdl": [1.03, 1.0], "male": [1, 1]}, "lipid", 5),
        ({"hdl": [1.29, 1.2], "male": [0, 0]}, "lipid", 5),
        ({"hdl": [50, 49], "male": [0, 0]}, "lipid", 5),
        ({"height": [1.61, 1.6], "weight": [76.9, 76.8]}, "obese", 3),
        ({"height": [1.11 + 0.5, 1.1 + 0.6], "weight": [76.9, 86.7]}, "obese", 3),
    ],
)
def test_table1_and_framingham_change_at_the_edge(columns, factor, points):
    frame = pd.DataFrame({"fpg": [90, 91], "t": [1, 2], "e": 1} | columns)
    frame.loc[2] = frame.loc[0]
    if "male" in columns:
        frame.loc[2, "male"] = 1 - frame.male[0]
    spec = make_spec({"time": "t", "event": "e", "holdout": 0, "table1": {}})
    cohort = assemble_table(Table(frame), spec).cohort
    assert cohort.values[f"table1.{factor}"][:2].tolist() == [0, 1]
    assert np.diff(framingham_points(cohort).points[:2]) == points
