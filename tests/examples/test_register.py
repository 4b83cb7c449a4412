import pytest

from analytics.examples.diabetes_register import simulate_register


def test_the_register_has_the_published_size_and_means():
    frame = simulate_register()
    published = [62.8, 30.5, 54.3, 137.2, 79.6, 1.2, 3.1, 2.0, 84.8]
    measured = frame.iloc[:, 2:11]
    assert len(frame) == 114_231
    assert measured.mean().tolist() == pytest.approx(published, rel=0.01)
    assert (measured.min() > 0).all()
    assert (frame["Sex"] == "Female").mean() == pytest.approx(0.431, abs=0.005)
    assert frame["Years to death"].median() == pytest.approx(5.2, abs=0.2)
    assert frame["Triglycerides (mmol/L)"].skew() > 1.5
    assert (frame["Years to CVD"] <= frame["Years to death"]).all()
    assert frame.equals(simulate_register())
