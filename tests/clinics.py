"""Studies made from raw tables, for what leaves Cutline, and a reader for its reports."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd

from analytics.cohort.model import Kind
from analytics.hierarchy.view import View
from analytics.intake.reading.table import Table
from analytics.intake.spelling import key_of
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages
from analytics.studies.views import settle

MARKUP = '<img src=x onerror="window.ran=1"></script><b>x</b>'
AWKWARD = 'it\'s a "score"; -- select'


def fitted(folder, frame, stages=("hierarchy",), title="Clinic", **spec):
    usual = {"time": "years", "event": "diabetes", "time_unit": "years", "holdout": 0.3}
    spec = make_spec(usual | spec)
    study = create_study(folder, title, Table(frame.copy()), spec)
    run_stages(study, stages)
    return study


def opened(study, **view):
    return settle(study, View(**view))


def measurements(study, row):
    return {
        name: row[name] if source.factor.kind is Kind.NUMBER else source.codes[key_of(row[name])]
        for name, source in study.intake().recipe.sources.items()
    }


def clinic_frame(n=3000, seed=0):
    """Simulated. Risk rises most with glucose, which a tenth lack; then with smoking and site."""
    rng = np.random.default_rng(seed)
    glucose, score = rng.normal(5.4, 0.55, n).round(2), rng.normal(0, 1, n).round(3)
    height, weight = rng.normal(170, 9, n).round(), rng.normal(80, 13, n).round(1)
    smoker, site = rng.random(n) < 0.3, rng.choice(["North", "O'Neil", "Süd", "West"], n)
    log_hazard = 2.2 * (glucose >= 5.8) + 1.2 * smoker + 0.9 * (site == "O'Neil") + 0.3 * score
    onset = rng.exponential(60 * np.exp(-log_hazard - 0.08 * (weight / height**2 * 1e4 - 27)))
    end = rng.uniform(3, 11, n)
    return pd.DataFrame(
        {
            "patient_id": [f"P{7_300_000 + 7 * i}" for i in range(n)],
            "age": rng.integers(25, 85, n),
            "sex": rng.choice(["F", "M"], n),
            "fpg": np.where(rng.random(n) < 0.1, np.nan, glucose),
            "height": height,
            "weight": weight,
            "sbp": np.where(rng.random(n) < 0.1, np.nan, rng.normal(130, 15, n).round()),
            "dbp": rng.normal(80, 9, n).round(),
            "creatinine": rng.normal(0.9, 0.15, n).round(2),
            "smoker": np.where(smoker, "Yes", "No"),
            "region": site,
            AWKWARD: score,
            "years": np.minimum(onset, end).round(5),
            "diabetes": (onset <= end).astype(int),
        }
    )


def _text(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


class Report:
    """All that a report's source holds, less the scripts, which are the same in every report."""

    def __init__(self, html):
        self.source = html.partition("</main>")[0]
        plots = re.findall(r'<figcaption>(.*?)<.*?application/json">(.*?)<', self.source, re.S)
        self.figures = {title: json.loads(figure) for title, figure in plots}
        self.text = _text(re.sub(r"<(script|style).*?</\1>", "", self.source, flags=re.S))

    def rows(self, caption):
        """The cells of a table's rows. A path, which has a line of its own, is the last cell."""
        table = re.search(f"<caption>{caption}.*?</table>", self.source, re.S)[0]
        return [
            [_text(cell) for cell in re.findall("<t[hd][ >].*?</t[hd]>", body, re.S)]
            for body in re.findall("<tbody>.*?</tbody>", table, re.S)
        ]


def number(cell):
    """None for a count that is withheld."""
    return int(cell.replace(",", "")) if re.fullmatch(r"[\d,]+", cell) else None
