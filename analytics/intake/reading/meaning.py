"""Guessing a column's clinical role and unit, and what else its name gives away."""

import re
from functools import lru_cache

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

# What else a name can give away, as patterns for `says`.
_ID_WORD = "(?:id|number|no|nr|num|code|key|identifier|identity number|identification)"
PATIENT_ID = (
    rf"^(?:(?:(?:unique|study) )?(?:patient|pat|pt|subject|subj|person|participant|record) ?"
    rf"{_ID_WORD}|id|u?subjid|seqn|[pe]id|study ?id|patient|subject|participant)$"
)
_RECORD = r"mrn|medical record(?: number| no)?|nhs(?: number| no)?|ssn|hospital (?:number|no)"
RECORD_NUMBER = f"^(?:patient )?(?:{_RECORD})$"
# A name, an address, or a number that identifies someone outside the study.
PERSONAL = (
    r"^(?:(?:(?:patient|pat|pt|first|last|full|middle|family|given|maiden|sur|fore|nach|vor|f|l)"
    r" ?)?names?|initials|nom|nombre)$|"
    r"address|street(?! drugs?)|(?:tele)?phone|mobile|e ?mail|post ?code|postal code|passport|"
    r"zip(?: ?code)?|social security|insurance (?:number|no)|dob|birth ?(?:date|day)|"
    rf"date of birth|personnummer|{_RECORD}"
)
FREE_TEXT = "notes?|comments?|remarks?|free text"
# What pandas and R call the row numbers that they save.
ROW_NAME = r"^(?:column \d+|unnamed 0|1|index|row ?(?:names?|number)?)$"
DESIGN = (
    r"psu|strat(?:um|a)|sdmv\w+|(?:survey|sample|sampling|exam|interview|design) weights?|"
    r"wt(?:int|mec|saf|fa)\w*|(?:svy|samp|llcp|per) ?(?:wt|wgt|weight)|pweight"
)
# A month or a survey's cycle, and not a number of months. `YEAR` needs values such as 2020.
PERIOD = r"date|^(?:survey |calendar |data release )?(?:year|month|cycle|wave|quarter)(?: of \w+)?$"
YEAR = r"\w*(?:year|yr)|cycle|wave|period|yob"
# "Number of sites" is one, and "site number" is not.
AMOUNT = "^(?:n|no|num|number)|count|score|drugs|age|size|dose"
# It follows the noun in "tumour site" and "site of tumour", and not in "hospital admissions".
_AS_SUBJECT = rf"(?: of .*|(?: (?:{_ID_WORD}|n|\d+))*$)"
SITE = rf"(?:site|cent(?:er|re)|clinic|hospital|region|inst|practice)(?:id)?{_AS_SUBJECT}"
# Whole numbers under such a name are codes, not amounts.
CODED = (
    r"(?:race|ethnicity|ethnic|ridreth\d|type|phenotype|group|class|category|code|status|marital|"
    rf"occupation|job|arm|treatment|trt|country|state|county|district|sex|gender|cause){_AS_SUBJECT}"
)
# A value such as "withdrew", which says how follow-up ended.
WAY_OF_LEAVING = (
    r"alive|living|dead|died|deaths?|deceased|censor\w*|lost|ltfu|withdr\w+|drop\w* ?outs?|"
    r"dropped|discontinu\w+|completed$|completed (?:study|trial)|ongoing|adverse|emigr\w+|"
    r"moved|end of (?:study|follow)|no event|\w+ free|progress\w+|relaps\w+|recurr\w+|"
    r"transplant\w*|ltx"
)


@lru_cache(maxsize=4096)
def roles_named(label: str) -> tuple[str, ...]:
    """The roles that a label could mean."""
    core = _FILLER.sub("", words(label)).replace(" ", "")
    if says(label, "age (?:at )?dx"):
        return ("age_at_diagnosis",)
    return tuple(role for role, pattern in _NAMES.items() if re.fullmatch(pattern, core))


def usual_units(role: str, median: float) -> list[str]:
    """The role's units in which a cohort could have this median."""
    spans = {unit: ROLES[role].limits(ROLES[role].usual, unit) for unit in ROLES[role].units}
    return [unit for unit, (low, high) in spans.items() if low <= median <= high]


def is_other_id(name: str) -> bool:
    return says(name, "id|identifier|uuid|guid|accession") and not says(name, SITE)


def is_time(name: str) -> bool:
    return says(name, r"\w*time\d?|days?|weeks?|months?|years") and not says(name, "age")


def is_measured(name: str) -> bool:
    """Its whole numbers can differ in every row, as those of an id do."""
    return bool(roles_named(name)) or says(name, "count|platelets?|plt|income|costs?|charges")
