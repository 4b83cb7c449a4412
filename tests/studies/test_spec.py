from pathlib import Path

import pytest

from analytics.cohort.roles import ROLES
from analytics.errors import UserError
from analytics.studies.spec import Spec, parse_spec, spec_toml

MANUAL = (Path(__file__).parents[2] / "docs" / "spec.md").read_text(encoding="utf-8")
EXAMPLES = [part.split("```")[0] for part in MANUAL.split("```toml\n")[1:]]


def test_every_key_and_role_is_documented():
    schema = Spec.model_json_schema()
    keys = {key for t in (schema, *schema["$defs"].values()) for key in t.get("properties", ())}
    assert sorted(key for key in keys | ROLES.keys() if f"`{key}`" not in MANUAL) == []


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_survive_being_written_and_read(example):
    spec = parse_spec(example)
    assert spec != Spec()
    assert parse_spec(spec_toml(spec)) == spec


def test_table1_with_its_defaults_is_still_written():
    assert parse_spec(spec_toml(parse_spec("[table1]"))).table1 is not None


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("holdot = 0.2", 'Did you mean "holdout"'),
        ('tme = "t"\nevent = "e"', 'Did you mean "time"'),
        ('[[outcomes]]\ntime = "t"\nevnt = "e"', 'In outcomes.1: .* Did you mean "event"'),
        ('[columns.hdl]\nunits = "mg/dL"', 'In columns.hdl: .* Did you mean "unit"'),
        ("[hierarchy]\nmin-size = 3", 'Did you mean "min_size"'),
        ("[table1]\nsbpp = 3", 'Did you mean "sbp"'),
        ('[columns.x]\nrole = "hba1"', 'Did you mean "hba1c"'),
        ('time = "t"', "give event"),
        ('[[factors]]\nname = "x"\ncolumn = "a"\noperator = ">"', "takes a value"),
        ("seed = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("horizon = inf", "horizon"),
        ('where = ["age"]', '"age" is no condition'),
        *(
            pytest.param(f"where = {'[{all=' * n}[]{'}]' * n}", "nested too deeply", id=f"{n} deep")
            for n in (30, 300, 3000)
        ),
    ],
)
def test_a_wrong_spec_is_explained(text, phrase):
    with pytest.raises(UserError, match=phrase):
        parse_spec(text)
