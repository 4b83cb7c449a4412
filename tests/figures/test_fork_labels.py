from components.figures.fork_labels import _wordings


def test_a_name_is_cut_short_but_never_into_its_opposite():
    name = "Fasting plasma glucose at the first visit"
    assert _wordings(f"{name} ≥ 5.6 mmol/L")[-1][1] == "≥ 5.6 mmol/L"
    lacking = f"{name} not measured (or ≥ 5.6 mmol/L)"
    assert {" ".join(lines) for lines in _wordings(lacking)} == {lacking}
