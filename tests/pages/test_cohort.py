import pytest

from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from tests.dashboards import Dashboard
from tests.mistakes import BASE
from tests.r import run_r


@pytest.mark.parametrize(("every", "digits"), [(3, 1), (40, 2)])
def test_the_event_rate_has_the_interval_of_rs_poisson_test(tmp_path, every, digits):
    frame = BASE.assign(event=1 * (BASE.index % every == 0))
    spec = make_spec({"time": "days", "event": "event"})
    study = create_study(tmp_path / "trial", "Trial", Table(frame), spec)
    script = """found <- poisson.test(sum(d$event), sum(d$days) / 365.25 / 1000)
        unname(c(found$estimate, found$conf.int))"""
    rate, lower, upper = expected = run_r(script, d=frame)
    follow_up = study.intake().follow_up[0]
    assert follow_up.rate("days") == pytest.approx(expected, rel=1e-9)
    assert follow_up.rate("") is None
    page = Dashboard(study).page("cohort?study=trial").text
    assert f"person-years {rate:.{digits}f} 95% CI {lower:.{digits}f}–{upper:.{digits}f}" in page
