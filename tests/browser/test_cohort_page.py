import numpy as np
import pandas as pd
from playwright.sync_api import expect

from analytics.intake.formats import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from tests.mistakes import BASE


def test_seeing_who_is_in_what_is_missing_and_a_second_outcome(page, serve, tmp_path):
    frame = BASE.assign(
        died=(BASE.index % 4 == 0).astype(int),
        tg=np.where(BASE.index % 5 == 0, 200, 100),
        ldl=np.where(BASE.index % 2, np.nan, 90 + BASE.index % 7),
        **{"<b>odd</b>": np.where(BASE.index % 3, BASE.index % 11 / 2, np.nan)},
    )
    spec = {
        "simulated": True,
        "outcomes": [{"time": "days", "event": "event"}, {"time": "days", "event": "died"}],
        "exclusions": [{"name": "Over 80", "column": "age", "operator": ">", "value": 80}],
        "table1": {},
        "include": ["<b>odd</b>"],
    }
    study = create_study(tmp_path / "trial", "Trial", Table(frame), make_spec(spec))
    kept = frame[frame.age <= 80]
    page.goto(serve(study.path).to("cohort"))
    headline = f"{len(kept)} patients, of whom {kept.event.sum()} had the event"
    expect(page.get_by_role("heading", level=1)).to_contain_text(headline)
    expect(page.get_by_role("listitem").first).to_have_text(f"−{400 - len(kept)}Over 80")
    expect(page.get_by_role("figure", name="Missing values")).to_contain_text("<b>odd</b>")
    lipids = page.get_by_label("Risk factors at baseline").get_by_role("row", name="Hyperlipidemia")
    expect(lipids).to_contain_text(f"{(kept.tg > 150).sum()} (≥ {(kept.tg > 150).mean():.0%})")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download baseline as CSV").click()
    rows = pd.read_csv(download.value.path()).set_index(["variable", "group"]).sort_index()
    assert rows.loc[("Age", "all"), "median"] == kept.age.median()

    page.get_by_role("button", name="Death").click()
    expect(page.get_by_role("heading", name="Follow-up: Death")).to_be_visible()
    expect(page.get_by_text("nobody died of other causes")).to_have_count(0)
