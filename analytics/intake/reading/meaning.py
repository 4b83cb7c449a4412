"""Guessing a column's clinical role and unit, and what else its name gives away."""

import re

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.roles import ROLES
from analytics.intake.reading.names import says, words

_FILLER = re.compile(
    r"\b(?:baseline|base|bl|at|of|the|serum|plasma|level|value|mean|prior|prev|previous|prevalent|"
    r"history|hx|has|had|told|on|is|known|diagnosed|dx|status|use|entry|screening|in|years)\b"
)
_BP = "(?:bp|bloodpressure|pressure)"
_CHOL = "(?:c|chol|cholesterol)?"
_DRUGS = "(?:drugs?|meds?|medications?)"
_DIABETES = "(?:diabetes(?:mellitus)?|type2diabetes|t2d)"
_FOR_BP = f"(?:{_BP}|hypertension|antihypertensives?)"
_FOR_LIPIDS = "(?:lipid|lipidlowering|chol|cholesterol)"
_COUNT = "(?:n|no|num|number|count)?"
# Each must match the whole name, less filler and spaces, so that "BMI change" is not BMI.
_NAMES = {
    "age_at_diagnosis": r"age(?:diagnosis|diag|onset)",
    "age": r"age|ageyrs?|ridageyr",
    "sex": r"sex|gender|male|female|men|women|sexm|sexmale|genderm|gendermale|riagendr",
    "height": r"(?:body)?height|ht",
    "weight": r"(?:body)?weight",
    "waist": r"waist(?:circumference)?(?:wc)?",
    "bmi": r"bmi|bodymassindex",
    "fpg": r"fpg|fbg|fbs|fasting(?:blood)?(?:glucose|sugar|glu)|glucosefasting",
    "glucose": r"(?:blood)?glucose|gluc?",
    "hba1c": r"(?:hb|hgb|ha?emoglobin)?a1c|glycoha?emoglobin",
    "sbp": rf"sbp|sys{_BP}|systolic{_BP}?|{_BP}sys(?:tolic)?",
    "dbp": rf"dbp|dias?{_BP}|diastolic{_BP}?|{_BP}dia(?:stolic)?",
    "cholesterol": r"tc|(?:t|tot|total)?chol(?:esterol)?",
    "hdl": f"hdl{_CHOL}",
    "ldl": f"ldl{_CHOL}",
    "triglycerides": r"tg|trigs?|trigly|triglycerides?",
    "creatinine": r"creatinine|creat?|scr",
    "egfr": r"e?gfr",
    "homa2_b": r"homa2b(?:eta)?",
    "homa2_ir": r"homa2ir",
    "bp_treated": rf"{_FOR_BP}(?:{_DRUGS}|treated|treatment|tx|rx)|treated(?:for)?{_FOR_BP}"
    r"|antihypertensives?",
    "bp_drugs": rf"{_COUNT}(?:{_FOR_BP}{_DRUGS}|antihypertensives){_COUNT}",
    "lipid_treated": rf"statins?|{_FOR_LIPIDS}(?:{_DRUGS}|treated|treatment|tx|rx)|lipidlowering",
    "lipid_drugs": rf"{_COUNT}{_FOR_LIPIDS}{_DRUGS}{_COUNT}",
    "diabetes": _DIABETES,
    "family_diabetes": rf"(?:family|fam|fh|parent|parental){_DIABETES}|{_DIABETES}family",
    "hypertension": r"hypertension|hypertensive",
    "hyperlipidemia": r"(?:hyper|dys)lipida?emia|hyperlip|hypercholesterola?emia",
    "obesity": r"obesity|obese",
    "smoker": r"(?:current(?:ly)?)?(?:smoker|smokes|smoking|tobacco)|smokesnow|cursmoke",
    "smoking": r"smoking|smoker?|tobacco",
    "renal": r"renal(?:disease|failure)?|ckd|(?:chronic)?kidneydisease",
    "chf": r"chf|(?:congestive)?heartfailure",
    "ihd": r"ihd|chd|cad|(?:ischa?emic|coronary)(?:heart|artery)disease",
    "mi": r"mi|myocardialinfarction",
    "angina": r"angina|angisc",
    "aspirin": r"aspirin",
}

_ID_WORD = "(?:id|number|no|nr|num|code|key|identifier|identity number|identification)"
_PATIENT_ID = (
    rf"(?:(?:unique|study) )?(?:patient|pat|pt|subject|subj|person|participant|record) ?{_ID_WORD}"
    r"|id|u?subjid|seqn|[pe]id|study ?id|patient|subject|participant"
)
_RECORD_NUMBER = (
    r"mrn|medical record(?: number| no)?|nhs(?: number| no)?|ssn|hospital (?:number|no)"
)
_PERSONAL = (
    r"(?:(?:patient|pat|pt|first|last|full|middle|family|given|maiden|sur|fore|nach|vor|f|l) ?)?"
    r"names?|initials|nom|nombre"
)
_CONTACT = (
    r"address|street(?! drugs?)|(?:tele)?phone|mobile|e ?mail|post ?code|postal code|passport|"
    r"zip(?: ?code)?|social security|insurance (?:number|no)|dob|birth ?(?:date|day)|"
    r"date of birth|personnummer"
)


def roles_named(label: str) -> list[str]:
    """The roles that a label could mean."""
    core = _FILLER.sub("", words(label)).replace(" ", "")
    if says(label, "age (?:at )?dx"):
        return ["age_at_diagnosis"]
    return [role for role, pattern in _NAMES.items() if re.fullmatch(pattern, core)]


def quantile(numbers: Floats, counts: Ints, share: float) -> float:
    """Of the rows, from their distinct values. NaN among them is skipped."""
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    running = np.cumsum(counts[order])
    return float(numbers[order[np.searchsorted(running, share * running[-1])]])


def usual_units(role: str, median: float) -> list[str]:
    """The role's units in which a cohort could have this median."""
    spans = {unit: ROLES[role].limits(ROLES[role].usual, unit) for unit in ROLES[role].units}
    return [unit for unit, (low, high) in spans.items() if low <= median <= high]


def is_patient_id(name: str) -> bool:
    return re.fullmatch(_PATIENT_ID, words(name)) is not None


def is_record_number(name: str) -> bool:
    return re.fullmatch(f"(?:patient )?(?:{_RECORD_NUMBER})", words(name)) is not None


def is_personal(name: str) -> bool:
    """A name, an address, or a number that identifies someone outside the study."""
    named = re.fullmatch(_PERSONAL, words(name)) is not None
    return named or says(name, f"{_CONTACT}|{_RECORD_NUMBER}")


def is_other_id(name: str) -> bool:
    return says(name, "id|identifier|uuid|guid|accession") and not is_site(name)


def is_way_of_leaving(value: str) -> bool:
    """A value such as "withdrew", which says how follow-up ended."""
    return says(
        value,
        r"alive|living|dead|died|deaths?|deceased|censor\w*|lost|ltfu|withdr\w+|drop\w* ?outs?|"
        r"dropped|discontinu\w+|completed$|completed (?:study|trial)|ongoing|adverse|emigr\w+|"
        r"moved|end of (?:study|follow)|no event|\w+ free|progress\w+|relaps\w+|recurr\w+|"
        r"transplant\w*|ltx",
    )


def is_time(name: str) -> bool:
    return says(name, r"\w*time\d?|days?|weeks?|months?|years") and not says(name, "age")


def is_free_text(name: str) -> bool:
    return says(name, "notes?|comments?|remarks?|free text")


def _is_about(name: str, nouns: str) -> bool:
    """True of "tumour site" and "site of tumour", and not of "hospital admissions"."""
    return says(name, rf"(?:{nouns})(?: of .*|(?: (?:{_ID_WORD}|n|\d+))*$)")


def is_site(name: str) -> bool:
    return _is_about(name, "(?:site|cent(?:er|re)|clinic|hospital|region|inst|practice)(?:id)?")


def is_amount(name: str) -> bool:
    """ "Number of sites" is one, and "site number" is not."""
    return says(name, "^(?:n|no|num|number)|count|score|drugs|age|size|dose")


def is_measured(name: str) -> bool:
    """Its whole numbers can differ in every row, as those of an id do."""
    return bool(roles_named(name)) or says(name, "count|platelets?|plt|income|costs?|charges")


def is_row_name(name: str) -> bool:
    """What pandas and R call the row numbers that they save."""
    return name == "X" or says(name, r"^(?:column \d+|unnamed 0|1|index|row ?(?:names?|number)?)$")


def is_coded(name: str) -> bool:
    """Whole numbers under such a name are codes, not amounts."""
    kinds = (
        r"race|ethnicity|ethnic|ridreth\d|type|phenotype|group|class|category|code|status|marital|"
        r"occupation|job|arm|treatment|trt|country|state|county|district|sex|gender|cause"
    )
    return _is_about(name, kinds)


def is_design(name: str) -> bool:
    weights = (
        r"(?:survey|sample|sampling|exam|interview|design) weights?|wt(?:int|mec|saf|fa)\w*|"
        r"(?:svy|samp|llcp|per) ?(?:wt|wgt|weight)|pweight"
    )
    return says(name, rf"psu|strat(?:um|a)|sdmv\w+|{weights}")


def is_calendar(name: str, low: float, high: float) -> bool:
    """A year, month or survey cycle, and not a number of years or months."""
    if low >= 1900 and high <= 2100 and says(name, r"\w*(?:year|yr)|cycle|wave|period|yob"):
        return True
    period = r"(?:survey |calendar |data release )?(?:year|month|cycle|wave|quarter)(?: of \w+)?"
    return says(name, "date") or re.fullmatch(period, words(name)) is not None
