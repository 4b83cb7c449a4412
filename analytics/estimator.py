"""The hierarchy as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import tie_times
from analytics.cohort.model import UNSEEN, Cohort, Kind, Outcome, RiskFactor
from analytics.errors import UserError
from analytics.hierarchy.clusters import group_records
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.prediction import learned_ways, node_risks, reach
from analytics.hierarchy.stage import fit_hierarchy
from analytics.keywords import worded_for_keywords
from analytics.studies.options import plain
from analytics.studies.spec import make_spec
from analytics.studies.view_options import chosen_view
from analytics.survival.concordance import concordance

_Y = "y must be a record array of a true or false event and a time, as scikit-survival has it."


def _outcome(y: Any, rows: int) -> Outcome:
    """The fields may have any names, and either order if the event's is boolean."""
    y = y.to_records(index=False) if isinstance(y, pd.DataFrame) else np.asarray(y)
    if len(y.dtype.names or ()) != 2 or y.ndim != 1:
        raise UserError(_Y)
    event, time = sorted((y[name] for name in y.dtype.names), key=lambda own: own.dtype != bool)
    if not np.isin(event, (0, 1)).all() or time.dtype.kind not in "iuf":
        raise UserError(_Y)
    if not (np.isfinite(time) & (time >= 0)).all():
        raise UserError("Every time in y must be a number, 0 or more.")
    if len(y) != rows:
        raise UserError(f"X has {rows:,} rows, and y has {len(y):,}.")
    return Outcome("event", tie_times(time.astype(float)), event.astype(np.int8))


def _level_texts(column: pd.Series) -> pd.Series:
    """1 and 1.0 are one level: a missing value turns whole numbers into floats."""
    return column.astype(object).map(
        lambda v: str(int(v) if isinstance(v, float) and v.is_integer() else v), na_action="ignore"
    )


def _factor(name: str, column: pd.Series) -> RiskFactor:
    known = column.dropna()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _level_texts(known.cat.remove_unused_categories().cat.categories.to_series())
        return RiskFactor(name, name, Kind.CATEGORY, levels=(*levels,), ordered=column.cat.ordered)
    if column.dtype.kind in "mM":
        raise UserError(f'Column "{name}" holds dates or durations. Turn it into numbers.')
    if (numbers := pd.to_numeric(known, errors="coerce")).notna().all():
        return RiskFactor(
            name, name, Kind.YES_NO if numbers.astype(float).isin((0, 1)).all() else Kind.NUMBER
        )
    return RiskFactor(name, name, Kind.CATEGORY, levels=(*sorted({*_level_texts(known)}),))


def _values(factor: RiskFactor, column: pd.Series) -> Floats:
    if factor.kind is Kind.CATEGORY:
        codes = pd.Index(factor.levels).get_indexer(_level_texts(column))
        return np.where(column.isna(), np.nan, np.where(codes < 0, UNSEEN, codes))
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if (~np.isfinite(values) & column.notna().to_numpy()).any():
        raise UserError(f'Column "{factor.name}" must hold finite numbers, or missing values.')
    if factor.kind is Kind.YES_NO:
        return np.where(np.isin(values, (0, 1)) | np.isnan(values), values, UNSEEN)
    return values


class SubgroupTree(BaseEstimator):
    """Risk subgroups for `X`, an array or a frame, and `y`, a record array of (event, time).

    All rows train it, and columns are taken at face value: text and pandas categories are levels,
    and nothing is screened out. What is None is chosen as `cutline fit` does. After `fit`,
    `groups_` lists the clusters or classes, and `horizon_` is the time of their risks.
    """

    def __init__(
        self,
        clusters: int | None = None,
        *,
        classes: int | str | None = None,
        criterion: str = "auto",
        min_size: int | None = None,
        horizon: float | None = None,
        random_state: int | None = 1,
    ) -> None:
        self.clusters, self.classes, self.criterion = clusters, classes, criterion
        self.min_size, self.horizon, self.random_state = min_size, horizon, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def _columns(self, X: Any, reset: bool) -> dict[str, pd.Series]:
        if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
            raise UserError("X must be a dense table, with a row for each patient.")
        validate_data(self, X, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(X)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(frame.shape[1])])
        if len(set(names)) < len(names) or not len(names):
            raise UserError("X needs at least one column, and no two with the same name.")
        return {name: frame.iloc[:, index] for index, name in enumerate(names)}

    @worded_for_keywords()
    def fit(self, X: Any, y: Any) -> Self:
        hierarchy = {"criterion": self.criterion, "min_size": self.min_size}
        seed = {} if self.random_state is None else {"seed": self.random_state}
        spec = make_spec(plain({"hierarchy": hierarchy, "horizon": self.horizon, **seed}))
        view = chosen_view({"clusters": self.clusters, "classes": self.classes})
        columns = self._columns(X, reset=True)
        factors, rows = tuple(_factor(*each) for each in columns.items()), len(X)
        values = {factor.name: _values(factor, columns[factor.name]) for factor in factors}
        nobody = np.zeros(rows, dtype=bool)
        cohort = Cohort(factors, values, (_outcome(y, rows),), nobody, np.arange(rows))
        cut = fit_hierarchy(cohort, spec.hierarchy, spec.horizon, spec.seed).settle(view)
        self._grouping, self._ways = groups_of(cut), learned_ways(cut, cohort)
        self.horizon_ = cut.horizon
        self.groups_ = pd.DataFrame(group_records(self._grouping)).drop(columns="held_out")
        return self

    def _reached(self, X: Any) -> Ints:
        check_is_fitted(self)
        cut, columns = self._grouping.cut, self._columns(X, reset=False)
        values = {f.name: _values(f, columns[f.name]) for f in cut.stage.candidates.factors}
        return reach(cut, self._ways, values, len(X), {})

    def predict(self, X: Any) -> Floats:
        """Each row's risk by `horizon_`. One that stops at a split has the risk there."""
        reached = self._reached(X)
        return node_risks(self._grouping)[reached]

    def apply(self, X: Any) -> Ints:
        """Each row's cluster id or class, or -1 where it stops short of one."""
        reached = self._reached(X)
        ids = [*(group.id for group in self._grouping.groups), -1]
        return np.array(ids)[self._grouping.of_node[reached]]

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance, or NaN where no two patients can be compared."""
        found = concordance(_outcome(y, len(X)), self.predict(X))
        return found.estimate if found else np.nan
