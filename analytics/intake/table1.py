"""The yes/no factors and the exclusions of paper A's Table 1, from whichever roles there are."""

from dataclasses import replace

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
_TREATMENT = "a column for treatment"
USED_ROLES = frozenset(
    {"age", "sex", "bmi", "height", "weight", "obesity", "smoker", "smoking", "renal", "chf", "ihd"}
    | {"mi", "angina", "aspirin", "fpg", "diabetes", *_BLOOD_PRESSURE, *_LIPIDS}
)


def _any(*parts: Part) -> Part:
    """Of the parts that the file has."""
    there = [part for part in parts if part is not None]
    return apply("any", *there) if there else None


def _all(*parts: Part) -> Part:
    return None if None in parts else apply("all", *parts)


def _unless(level: Part, severer: Part) -> Part:
    """The most severe level that applies wins."""
    return level if severer is None else _all(level, apply("not", severer))


class Table1:
    """The `factors` and `exclusions` that these roles give, and those `not_available`."""

    def __init__(self, roles: dict[str, Variable], limits: Table1Settings) -> None:
        self.roles, self.limits = roles, limits
        self.factors: list[Variable] = []
        self.exclusions: dict[str, Expression] = {}
        self.not_available: list[NotAvailable] = []
        self._bands("age", {"45": 45, "65": 65}, "age", ">=", "", "age")
        self._comorbidities()
        edges = {"raised": limits.fpg_normal, "high": limits.fpg_high}
        self._bands("fpg", edges, "FPG", ">", " mg/dL", "fasting glucose")
        self._hypertension()
        self._lipids()
        if limits.exclusions:
            self._exclusions()

    def _role(self, role: str) -> Part:
        return in_standard_unit(self.roles[role]) if role in self.roles else None

    def _is(self, role: str, operator: str, limit: float) -> Part:
        return apply(operator, self._role(role), limit) if role in self.roles else None

    def _add(
        self, name: str, yes: str, no: str, expression: Part, needs: str, steps: str = ""
    ) -> None:
        """`steps` has its value at each step of a scale, so that a path can merge its factors."""
        if expression is None:
            self.not_available.append(NotAvailable(yes, needs))
            return
        phrases = (no or f"No {yes.lower()}", yes)
        factor = RiskFactor(f"table1.{name}", yes, Kind.YES_NO, levels=phrases)
        if steps:
            factor = replace(factor, scale=name.partition("_")[0], steps=tuple(map(int, steps)))
        self.factors.append(Variable(factor, expression))

    def _bands(
        self, role: str, edges: dict[str, float], noun: str, above: str, unit: str, needs: str
    ) -> None:
        """Above each of two edges, and between them."""
        below, over, under = {">=": ("<", "≥", "<"), ">": ("<=", ">", "≤")}[above]
        title, (low, high) = ROLES[role].label, edges.values()
        for (name, edge), steps in zip(edges.items(), ("011", "001"), strict=True):
            yes, no = (f"{title} {sign} {edge:g}{unit}" for sign in (over, under))
            self._add(f"{role}_{name}", yes, no, self._is(role, above, edge), needs, steps)
        # A middle band comes last, so that a tie between equal splits goes to the plainer words.
        yes = f"{low:g} {'<' if above == '>' else '≤'} {noun} {under} {high:g}{unit}"
        no = f"{title} {under} {low:g} or {over} {high:g}{unit}"
        between = _all(self._is(role, above, low), self._is(role, below, high))
        self._add(f"{role}_between", yes, no, between, needs, "010")

    def _smokes(self) -> Part:
        if "smoking" not in self.roles:
            return self._role("smoker")
        current = (
            self._is("smoking", "=", code)
            for code, level in enumerate(self.roles["smoking"].factor.levels)
            if says(level, CURRENT_SMOKER) and not says(level, "not|non|no")
        )
        return _any(*current)

    def _comorbidities(self) -> None:
        self._add("men", "Men", "Women", self._role("sex"), "sex, and which value means men")
        obese = _any(self._is("bmi", ">=", self.limits.bmi), self._role("obesity"))
        self._add("obese", "Obese", "Not obese", obese, "BMI, height and weight, or a diagnosis")
        smokes = self._smokes()
        self._add("tobacco", "Current smoker", "Not a current smoker", smokes, "smoking status")
        for role, *others in (("renal",), ("chf",), ("ihd", "mi", "angina"), ("aspirin",)):
            (no, yes), found = ROLES[role].phrases, _any(*map(self._role, (role, *others)))
            self._add(role, yes, no, found, "a yes/no column with that role")

    def _scale(self, name: str, disease: str, found: Part, treated: Part, needs: str) -> None:
        """The two mildest levels: any sign of the disease, and signs without treatment."""
        self._add(name, disease.capitalize(), "", _any(found, treated), needs, "0111")
        untreated = treated and _unless(found, treated)
        self._add(f"{name}_untreated", f"Untreated {disease}", "", untreated, _TREATMENT, "0100")

    def _hypertension(self) -> None:
        high = _any(self._is("sbp", ">=", self.limits.sbp), self._is("dbp", ">=", self.limits.dbp))
        one, three, four = (self._is("bp_drugs", ">=", count) for count in (1, 3, 4))
        found, treated = _any(self._role("hypertension"), high), one or self._role("bp_treated")
        persistent, count = _any(four, _all(three, high)), "the number of blood pressure drugs"
        self._scale("htn", "hypertension", found, treated, "blood pressure or a diagnosis")
        milder = "Treated hypertension" + (" (not persistent)" if persistent else "")
        self._add("htn_treated", milder, "", _unless(treated, persistent), _TREATMENT, "0010")
        self._add("htn_persistent", "Persistent hypertension", "", persistent, count, "0001")

    def _low_hdl(self) -> Part:
        """Without sex, an HDL between the two limits is unknown."""
        men, women = self.limits.hdl_men, self.limits.hdl_women
        lower, upper = (self._is("hdl", "<", limit) for limit in sorted((men, women)))
        applies = self._is("sex", "=", float(men >= women))
        return lower and apply("any", lower, apply("all", upper, applies))

    def _lipids(self) -> None:
        found = _any(
            self._role("hyperlipidemia"),
            self._is("ldl", ">=", self.limits.ldl),
            self._is("triglycerides", ">=", self.limits.triglycerides),
            self._low_hdl(),
        )
        one, several = (self._is("lipid_drugs", ">=", count) for count in (1, 2))
        treated, count = one or self._role("lipid_treated"), "the number of cholesterol drugs"
        self._scale("lipid", "hyperlipidemia", found, treated, "a lipid panel or a diagnosis")
        milder = "Hyperlipidemia on one drug" if several else "Treated hyperlipidemia"
        self._add("lipid_treated", milder, "", _unless(treated, several), _TREATMENT, "0010")
        self._add("lipid_multi", "Hyperlipidemia on several drugs", "", several, count, "0001")

    def _nothing_known(self, *roles: str) -> Part:
        """Asking instead for a missing factor would leave out only patients with normal values."""
        there = [self.roles[role].expression for role in roles if role in self.roles]
        return apply("all", *(apply("missing", part) for part in there)) if there else None

    def _exclusions(self) -> None:
        limit, no_pressure = self.limits.fpg_diabetes, self._nothing_known(*_BLOOD_PRESSURE)
        for label, expression, needs in (
            ("Diabetes at baseline", self._role("diabetes"), "a diagnosis at baseline"),
            ("No fasting glucose", self._nothing_known("fpg"), "fasting glucose"),
            (f"FPG ≥ {limit:g} mg/dL", self._is("fpg", ">=", limit), "fasting glucose"),
            ("Lipid status unknown", self._nothing_known(*_LIPIDS), "a lipid panel"),
            ("Hypertension status unknown", no_pressure, "blood pressure"),
        ):
            if expression is None:
                self.not_available.append(NotAvailable(f"Exclusion: {label}", needs))
            else:
                self.exclusions[label] = expression
