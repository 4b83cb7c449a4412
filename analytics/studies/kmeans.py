"""Reading a study's k-means stage, and the work that can be asked of it afterwards."""

from collections.abc import Sequence

from analytics.kmeans.model import KMeansStage
from analytics.kmeans.stage import fit_kmeans
from analytics.kmeans.ward import Ward, fit_ward
from analytics.studies.spec import with_value
from analytics.studies.store import Study
from analytics.work import Progress, quiet


def read_kmeans(study: Study) -> KMeansStage:
    return study.read("kmeans", KMeansStage)


def change_variables(study: Study, progress: Progress, variables: Sequence[str]) -> None:
    """Cluster again. A job that fails or is cancelled leaves the study as it was."""
    spec = with_value(study.spec, ("kmeans", "variables"), list(variables))
    stage = fit_kmeans(study.cohort(), spec.kmeans, spec.horizon, spec.seed, progress)
    stage.required()
    study.write("kmeans", stage)
    study.amend(spec=spec)


def add_ward(study: Study, progress: Progress = quiet) -> Ward:
    ward = fit_ward(study.cohort(), read_kmeans(study).required(), study.spec.seed, progress)
    study.write("ward", ward)
    return ward


def read_ward(study: Study) -> Ward | None:
    """None until it has been run on the variables that k-means uses now."""
    clustering = read_kmeans(study).clustering
    if clustering is None or not study.has("ward"):
        return None
    ward = study.read("ward", Ward)
    return ward if ward.variables == tuple(v.name for v in clustering.variables) else None
