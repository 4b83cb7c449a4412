import pytest

from analytics.studies import codec
from analytics.studies.store import Study
from tests.comparison.two_cohorts import fit_study, patients


@pytest.mark.parametrize("settings", [{}, {"features": ["age", "fpg"]}, {"table1": {}}])
def test_a_refit_without_a_column_is_what_its_spec_gives_from_the_file(cutline, tmp_path, settings):
    frame = patients(1500, 0)
    study = fit_study(tmp_path / "first", frame, ("hierarchy",), **settings)
    assert cutline("refit", study.path, "--without", "fpg", "--out", tmp_path / "less").code == 0
    less = Study.open(tmp_path / "less")
    assert "fpg" in study.intake().recipe.sources and "fpg" not in less.intake().recipe.sources
    spec = less.spec.model_dump(exclude_defaults=True, exclude={"outcomes"})
    anew = fit_study(tmp_path / "anew", frame, ("hierarchy",), **spec)
    assert codec.same(less.hierarchies(), anew.hierarchies())


def test_a_refit_never_replaces_the_study_or_leaves_it_with_nothing(cutline, tmp_path):
    path = fit_study(tmp_path / "first", patients(200, 0), ()).path
    for without, out, said in (
        ("fpg", path, "another folder"),
        ("fgp", tmp_path / "less", '"fgp"'),
        ("age,fpg,steatosis", tmp_path / "less", "no risk factor"),
    ):
        assert said in cutline("refit", path, "--without", without, "--out", out).err
    assert not (tmp_path / "less").exists() and len(Study.open(path).cohort().factors) == 3
