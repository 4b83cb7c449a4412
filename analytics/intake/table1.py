"""The yes/no factors and the exclusions of paper A's Table 1, from whichever roles there are."""

from dataclasses import dataclass, field

from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.roles import ROLES
from analytics.intake.decisions import NotAvailable
from analytics.intake.derived import Variable, in_standard_unit
from analytics.intake.expressions import Expression, apply
from analytics.intake.reading.levels import CURRENT_SMOKER
from analytics.intake.reading.names import says
from analytics.intake.settings import Table1Settings

Part = Expression | None

_BLOOD_PRESSURE = ("hypertension", "sbp", "dbp", "bp_treated", "bp_drugs")
_LIPIDS = ("hyperlipidemia", "ldl", "hdl", "triglycerides", "lipid_treated", "lipid_drugs")
USED_ROLES = frozenset(
    {"age", "sex", "bmi", "height", "weight", "obesity", "smoker", "smoking", "renal", "chf", "ihd"}
    | {"mi", "angina", "aspirin", "fpg", "diabetes", *_BLOOD_PRESSURE, *_LIPIDS}
)

_STEPS = {
    "age_45": (0, 1, 1),
    "age_65": (0, 0, 1),
    "age_between": (0, 1, 0),
    "fpg_raised": (0, 1, 1),
    "fpg_high": (0, 0, 1),
    "fpg_between": (0, 1, 0),
    "htn": (0, 1, 1, 1),
    "htn_untreated": (0, 1, 0, 0),
    "htn_treated": (0, 0, 1, 0),
    "htn_persistent": (0, 0, 0, 1),
    "lipid": (0, 1, 1, 1),
    "lipid_untreated": (0, 1, 0, 0),
    "lipid_treated": (0, 0, 1, 0),
    "lipid_multi": (0, 0, 0, 1),
}
"""Each factor's value along its scale, so that a path can merge those of one scale."""


def _any(*parts: Part) -> Part:
    """Of the parts that the file has."""
    there = [part for part in parts if part is not None]
    return apply("any", *there) if there else None


def _all(*parts: Part) -> Part:
    return None if None in parts else apply("all", *parts)


def _is(subject: Part, operator: str, limit: float) -> Part:
    return None if subject is None else apply(operator, subject, limit)


def _unless(level: Part, severer: Part) -> Part:
    """The most severe level that applies wins."""
    return level if severer is None else _all(level, apply("not", severer))


@dataclass
class Table1:
    roles: dict[str, Variable]
    limits: Table1Settings
    factors: list[Variable] = field(default_factory=list)
    exclusions: dict[str, Expression] = field(default_factory=dict)
    not_available: list[NotAvailable] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._demographics()
        self._comorbidities()
        self._glucose()
        self._hypertension()
        self._lipids()
        if self.limits.exclusions:
            self._exclusions()

    def _role(self, role: str) -> Part:
        return in_standard_unit(self.roles[role]) if role in self.roles else None

    def _add(self, name: str, yes: str, no: str | None, expression: Part, needs: str) -> None:
        if expression is None:
            self.not_available.append(NotAvailable(yes, needs))
            return
        phrases = (no or f"No {yes[0].lower()}{yes[1:]}", yes)
        steps = _STEPS.get(name, ())
        scale = name.partition("_")[0] if steps else ""
        factor = RiskFactor(
            f"table1.{name}", yes, Kind.YES_NO, levels=phrases, scale=scale, steps=steps
        )
        self.factors.append(Variable(factor, expression))

    def _demographics(self) -> None:
        age = self._role("age")
        self._add("age_45", "Age ≥ 45", "Age < 45", _is(age, ">=", 45), "age")
        self._add("age_65", "Age ≥ 65", "Age < 65", _is(age, ">=", 65), "age")
        # A middle band comes last, so that a tie between equal splits goes to the plainer words.
        between = _all(_is(age, ">=", 45), _is(age, "<", 65))
        self._add("age_between", "45 ≤ age < 65", "Age < 45 or ≥ 65", between, "age")
        self._add("men", "Men", "Women", self._role("sex"), "sex, and which value means men")

    def _smokes(self) -> Part:
        if "smoking" not in self.roles:
            return self._role("smoker")
        status = self.roles["smoking"]
        current = [
            apply("=", status.expression, code)
            for code, level in enumerate(status.factor.levels)
            if says(level, CURRENT_SMOKER) and not says(level, "not|non|no")
        ]
        return _any(*current)

    def _comorbidities(self) -> None:
        obese = _any(_is(self._role("bmi"), ">=", self.limits.bmi), self._role("obesity"))
        self._add("obese", "Obese", "Not obese", obese, "BMI, height and weight, or a diagnosis")
        self._add(
            "tobacco", "Current smoker", "Not a current smoker", self._smokes(), "smoking status"
        )
        for role, *others in (("renal",), ("chf",), ("ihd", "mi", "angina"), ("aspirin",)):
            no, yes = ROLES[role].phrases
            self._add(
                role,
                yes,
                no,
                _any(*map(self._role, (role, *others))),
                "a yes/no column with that role",
            )

    def _glucose(self) -> None:
        fpg, normal, high = self._role("fpg"), self.limits.fpg_normal, self.limits.fpg_high
        for name, limit in (("fpg_raised", normal), ("fpg_high", high)):
            yes, no = f"FPG > {limit:g} mg/dL", f"FPG ≤ {limit:g} mg/dL"
            self._add(name, yes, no, _is(fpg, ">", limit), "fasting glucose")
        yes, no = f"{normal:g} < FPG ≤ {high:g} mg/dL", f"FPG ≤ {normal:g} or > {high:g} mg/dL"
        between = _all(_is(fpg, ">", normal), _is(fpg, "<=", high))
        self._add("fpg_between", yes, no, between, "fasting glucose")

    def _scale(self, name: str, disease: str, found: Part, treated: Part, needs: str) -> None:
        """The two mildest levels: any sign of the disease, and signs without treatment."""
        self._add(name, disease.capitalize(), None, _any(found, treated), needs)
        untreated = None if treated is None else _unless(found, treated)
        self._add(
            f"{name}_untreated", f"Untreated {disease}", None, untreated, "a column for treatment"
        )

    def _hypertension(self) -> None:
        drugs, limits = self._role("bp_drugs"), self.limits
        high = _any(
            _is(self._role("sbp"), ">=", limits.sbp), _is(self._role("dbp"), ">=", limits.dbp)
        )
        treated = self._role("bp_treated") if drugs is None else _is(drugs, ">=", 1)
        persistent = _any(_is(drugs, ">=", 4), _all(_is(drugs, ">=", 3), high))
        found = _any(self._role("hypertension"), high)
        self._scale("htn", "hypertension", found, treated, "blood pressure or a diagnosis")
        milder = "Treated hypertension" + ("" if persistent is None else " (not persistent)")
        self._add(
            "htn_treated", milder, None, _unless(treated, persistent), "a column for treatment"
        )
        count = "the number of blood pressure drugs"
        self._add("htn_persistent", "Persistent hypertension", None, persistent, count)

    def _low_hdl(self) -> Part:
        """Without sex, an HDL between the two limits is unknown."""
        hdl, sex, limits = self._role("hdl"), self._role("sex"), self.limits
        if hdl is None:
            return None
        as_man, as_woman = apply("<", hdl, limits.hdl_men), apply("<", hdl, limits.hdl_women)
        lower, upper = (
            (as_man, as_woman) if limits.hdl_men < limits.hdl_women else (as_woman, as_man)
        )
        applies = None if sex is None else apply("=", sex, float(upper is as_man))
        return apply("any", lower, apply("all", upper, applies))

    def _lipids(self) -> None:
        drugs, limits = self._role("lipid_drugs"), self.limits
        found = _any(
            self._role("hyperlipidemia"),
            _is(self._role("ldl"), ">=", limits.ldl),
            _is(self._role("triglycerides"), ">=", limits.triglycerides),
            self._low_hdl(),
        )
        treated = self._role("lipid_treated") if drugs is None else _is(drugs, ">=", 1)
        several = _is(drugs, ">=", 2)
        self._scale("lipid", "hyperlipidemia", found, treated, "a lipid panel or a diagnosis")
        milder = "Treated hyperlipidemia" if several is None else "Hyperlipidemia on one drug"
        self._add(
            "lipid_treated", milder, None, _unless(treated, several), "a column for treatment"
        )
        count = "the number of cholesterol drugs"
        self._add("lipid_multi", "Hyperlipidemia on several drugs", None, several, count)

    def _nothing_known(self, *roles: str) -> Part:
        """Asking instead for a missing factor would leave out only patients with normal values."""
        there = [self.roles[role].expression for role in roles if role in self.roles]
        return apply("all", *(apply("missing", part) for part in there)) if there else None

    def _exclusions(self) -> None:
        limit = self.limits.fpg_diabetes
        for label, expression, needs in (
            ("Diabetes at baseline", self._role("diabetes"), "a diagnosis at baseline"),
            ("No fasting glucose", self._nothing_known("fpg"), "fasting glucose"),
            (f"FPG ≥ {limit:g} mg/dL", _is(self._role("fpg"), ">=", limit), "fasting glucose"),
            ("Lipid status unknown", self._nothing_known(*_LIPIDS), "a lipid panel"),
            (
                "Hypertension status unknown",
                self._nothing_known(*_BLOOD_PRESSURE),
                "blood pressure",
            ),
        ):
            if expression is None:
                self.not_available.append(NotAvailable(f"Exclusion: {label}", needs))
            else:
                self.exclusions[label] = expression
