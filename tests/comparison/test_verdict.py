import pytest

from analytics.comparison.accuracy import Accuracies, Accuracy
from analytics.comparison.verdict import read_comparison
from analytics.survival.concordance import Estimate


def verdict(
    own, cox, error, *, spline=None, smooth=None, framingham=None, own_error=0.01, events=300
):
    def model(key, label, value):
        if value is None:
            return Accuracy(key, label, None, None, None, None, "It failed.", ())
        difference = Estimate(value - own, error)
        return Accuracy(key, label, Estimate(value, own_error), difference, None, None, "", ())

    models = (
        model("hierarchy", "Hierarchy", own),
        model("framingham", "Framingham score (partial)", framingham),
        model("cox", "Cox model", cox),
        model("cox_spline", "Cox model with splines", spline),
        model("smooth", "Smooth model", smooth),
    )
    return read_comparison(Accuracies(models, 5000, events, None, 5.0), 12, "held-out patients")


def test_the_sentence_names_both_rivals_and_a_partial_score():
    assert verdict(0.88, 0.90, 0.003, framingham=0.82).headline == (
        "12 subgroups rank held-out patients almost as well as a Cox model (concordance 0.88 "
        "against 0.90) and better than the partial Framingham score (0.82)."
    )


@pytest.mark.parametrize(
    ("cox", "error", "standing", "advice"),
    [
        (0.88, 0.01, "patients worse than", "plain Cox model would serve better"),
        (0.82, 0.009, "somewhat worse than", "plain Cox model would serve better"),
        (0.81, 0.002, "almost as well as", "would serve a little better"),
        (0.805, 0.005, "about as well as", "would gain little if anything"),
        (0.82, 0.03, "neither clearly better nor clearly worse", "cannot tell whether"),
        (0.75, 0.01, "patients better than", "would not serve better"),
        (None, 0.01, "better than chance", "It failed."),
    ],
)
def test_claims_follow_the_interval_of_the_paired_difference(cox, error, standing, advice):
    found = verdict(0.80, cox, error)
    assert standing in found.headline and advice in found.advice


def test_the_model_that_cutline_offers_is_named_first():
    assert "the smooth Cox model would serve better" in verdict(0.8, 0.85, 0.01, smooth=0.86).advice


def test_rivals_that_fare_alike_share_their_words():
    assert verdict(0.80, 0.70, 0.01, framingham=0.72).headline.endswith(
        "better than a Cox model (concordance 0.80 against 0.70) and the partial Framingham score "
        "(0.72)."
    )


def test_splines_are_named_where_only_they_would_serve_better():
    assert "with splines would serve better" in verdict(0.8, 0.7, 0.01, spline=0.86).advice


@pytest.mark.parametrize(
    ("own", "error", "words"),
    [(0.51, 0.02, "no better"), (0.52, 0.002, "barely better"), (0.60, 0.06, "not clearly better")],
)
def test_subgroups_near_chance_are_not_called_useful(own, error, words):
    found = verdict(own, 0.5, 0.02, own_error=error)
    assert found.useful is False and f"{words} than chance" in found.headline


def test_a_handful_of_events_gives_no_verdict():
    found = verdict(0.95, 0.7, 0.01, events=4)
    assert found.useful is None and "4 of the 5,000" in found.headline
