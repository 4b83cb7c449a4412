"""K-means on the adults with diabetes in NHANES, beside the published Swedish register.

`python -m benchmarks.register` writes the two to docs/results.md.
"""

import tempfile
from pathlib import Path

from analytics.studies.fitting import fit_study
from analytics.studies.kmeans import read_kmeans
from benchmarks.cohorts import cohort_file
from benchmarks.measuring import HERE
from benchmarks.results import publish, table

MODELS = {
    "kmeans_2": ("2 clusters", "0.63 (0.63-0.64)", "0.64 (0.63-0.65)"),
    "kmeans_4": ("4 clusters", "0.66 (0.65-0.66)", "0.66 (0.65-0.67)"),
    "cox": ("Cox", "0.77 (0.76-0.77)", "0.77 (0.77-0.78)"),
    "cox_spline": ("Cox with splines", "0.78 (0.77-0.78)", "0.78 (0.77-0.78)"),
}
"""With the published concordances for death, and for cardiovascular events."""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, spec = cohort_file("NHANES diabetes"), HERE / "nhanes_diabetes.toml"
        found = read_kmeans(fit_study(data, Path(folder, "study"), spec, only="kmeans")).required()
    measures, gap, distinct = found.measures, found.measures.gap, found.verdict.distinct_clusters
    width, k = max((each.silhouette, each.k) for each in found.solutions[1:])
    rows = [
        ("Patients", "114,231", f"{found.patients:,}, with {found.held_out:,} held out"),
        ("Distinct clusters", "None", distinct if distinct > 1 else "None"),
        ("Highest silhouette", "0.15, at k = 2", f"{width:.2f}, at k = {k}"),
        (
            "Gap statistic",
            "A slight hint of k = 1",
            f"Highest at k = {gap.maximum}; {gap.first_within_se} by the one-standard-error rule",
        ),
        ("Hopkins", "0.15", f"{measures.hopkins:.2f}; one cloud, {measures.hopkins_one_cloud:.2f}"),
    ]
    for index, accuracy in enumerate(found.accuracy):
        for model, (name, *published) in MODELS.items():
            own = accuracy.of(model).concordance
            figures = f"{own.estimate:.3f} ({own.lower:.3f}-{own.upper:.3f})"
            rows.append((f"{accuracy.outcome}: {name}", published[index], figures))
    publish(
        "K-means beside the published study",
        "python -m benchmarks.register",
        table(("", "Swedish register, as published", "NHANES 1999-2018, by Cutline"), rows),
        "The last eight rows are concordances with 95% intervals. The cardiovascular outcome is\n"
        "any event in the register, and death in NHANES.",
    )


if __name__ == "__main__":
    main()
