import operator
import re
from html import unescape

import numpy as np
import pytest

from analytics.cohort.units import from_unit
from tests.clinics import Report, clinic_frame, fitted

SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    features = ["age", "fpg", "smoker", "region", "sbp"]
    return fitted(tmp_path_factory.mktemp("card") / "study", clinic_frame(), features=features)


def card(cutline, study, folder, *view):
    assert cutline("card", study.path, *view, "--out", folder / "card.html").code == 0
    return Report((folder / "card.html").read_text(encoding="utf-8"))


def arrows(found):
    """The chart's texts come depth first, each box before the words on the arrow to it."""
    notes = found.figures["Follow the arrows from the top"]["layout"]["annotations"]
    texts = iter(unescape(re.sub("<[^>]*>", " ", n["text"])) for n in notes)

    def below(box):
        if "Class" in box:
            return box.split()[1].rstrip(":")
        ways = {}
        for _ in range(2):
            child, words = next(texts), " ".join(next(texts).split())
            ways[words] = below(child)
        return ways

    return below(next(texts))


def fits(words, patient):
    (name,) = (name for name in patient if name in words)
    value = patient[name]
    if value != value:
        return "missing" in words or "not measured" in words
    if isinstance(value, str):
        return value in re.split(", | or ", words.rpartition(": ")[2])
    if words.endswith("not measured"):
        return False
    sign, limit = re.search(r"([<≤>≥]) ([\d.]+)", words).groups()
    return SIGNS[sign](value, float(limit))


def by_hand(ways, patient):
    while isinstance(ways, dict):
        taken = [words for words in ways if fits(words, patient)]
        assert len(taken) <= 1
        ways = ways[taken[0]] if taken else None
    return ways


@pytest.mark.parametrize("unit", ["mmol/L", "mg/dL"])
def test_following_the_card_gives_the_class_that_predict_gives(cutline, study, tmp_path, unit):
    new = clinic_frame(1500, seed=5)
    new.loc[::40, "age"] = np.nan
    if unit == "mg/dL":
        new["fpg"] = (18 * new["fpg"]).round(1)
    (glucose,) = (factor for factor in study.cohort().factors if factor.name == "fpg")
    as_read = [from_unit(glucose, value, unit) for value in new["fpg"]]
    new.assign(fpg=as_read).to_csv(tmp_path / "new.csv", index=False)
    view = ("--clusters", 20, "--classes", 5, "--criterion", "logrank")
    found = card(cutline, study, tmp_path, *view, "--units", unit)
    predicted = cutline("predict", study.path, tmp_path / "new.csv", *view, "--format", "json").json
    new["smoker"] = new["smoker"].map({"Yes": "Smoker", "No": "Non-smoker"})
    names = {"fpg": "FPG", "age": "Age", "smoker": "moker", "region": "Region", "sbp": "Systolic"}
    patients, ways = new[list(names)].rename(columns=names).to_dict("records"), arrows(found)
    numbers = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5, None: None}
    followed = [numbers[by_hand(ways, patient)] for patient in patients]
    assert followed == [row["class"] for row in predicted]
    assert set(followed) == set(numbers.values()) and unit in str(ways)


def test_a_card_has_classes_by_default_with_their_risks_and_validation(cutline, study, tmp_path):
    found = card(cutline, study, tmp_path)
    classes = cutline("clusters", study.path, "--format", "json").json["classes"]
    assert len(classes) > 1
    for row, each in zip(found.rows("Risk within"), classes, strict=True):
        assert row[0] == each["name"]
        limits = [float(limit) for limit in re.search(r"\((.*)–(.*)\)", row[3]).groups()]
        expected = [100 * each[f"observed_risk_{end}"] for end in ("lower", "upper")]
        assert limits == pytest.approx(expected, abs=0.5)
    for words in ("research tool", "3,000 patients", "30% of patients", "held-out concordance"):
        assert words in found.text
    assert "may be chance" not in found.text


def test_a_card_of_noise_carries_the_warning(cutline, tmp_path):
    frame = clinic_frame(1200)
    frame[["years", "diabetes"]] = clinic_frame(1200, seed=1)[["years", "diabetes"]]
    noise = fitted(tmp_path / "noise", frame, holdout=0.3)
    assert "No risk classes were found" in card(cutline, noise, tmp_path).text
    assert "may be chance" in card(cutline, noise, tmp_path, "--clusters", 8, "--classes", 3).text


def test_a_chart_too_large_for_a_page_is_refused(cutline, tmp_path):
    study = fitted(tmp_path / "study", clinic_frame(), holdout=0, hierarchy={"min_size": 12})
    view = ("--clusters", 150, "--classes", 5, "--criterion", "logrank")
    done = cutline("card", study.path, *view, "--out", tmp_path / "card.html")
    assert done.code == 1 and "fewer clusters" in done.err
    assert not (tmp_path / "card.html").exists()
