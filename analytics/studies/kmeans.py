"""The k-means stage of a study, and the work that can be asked of it afterwards."""

from collections.abc import Sequence

from analytics.kmeans.model import KMeansStage
from analytics.kmeans.stage import fit_kmeans
from analytics.kmeans.ward import Ward, fit_ward
from analytics.studies.comparison import run_comparison
from analytics.studies.spec import with_value
from analytics.studies.store import Study
from analytics.work import Progress, quiet


def run_kmeans(study: Study, progress: Progress = quiet) -> KMeansStage:
    spec = study.spec
    return fit_kmeans(study.cohort(), spec.kmeans, spec.horizon, spec.seed, progress)


def read_kmeans(study: Study) -> KMeansStage:
    return study.read("kmeans", KMeansStage)


def change_variables(study: Study, progress: Progress, variables: Sequence[str]) -> None:
    """Cluster again. The comparison holds k-means models too, so it is redone with the stage.

    Nothing is stored until both are ready: a cancelled job leaves the study as it was.
    """
    spec = with_value(study.spec, ("kmeans", "variables"), list(variables))
    share = 0.6 if study.has("comparison") else 1.0

    def clustering(doing: str, done: float) -> None:
        progress(doing, share * done)

    stage = fit_kmeans(study.cohort(), spec.kmeans, spec.horizon, spec.seed, clustering)
    stage.required()
    if study.has("comparison"):
        doing = "Updating the Evidence page"
        redone = run_comparison(
            study, lambda _, done: progress(doing, share + (1 - share) * done), stage
        )
        study.write("comparison", redone)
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
