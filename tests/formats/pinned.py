"""The numbers of a stored study that no later release may change.

To pin a release's study, run this with that release first on the path:
`python pinned.py STUDY > RELEASE.json`.
"""

import io
import json
import sys
from contextlib import redirect_stdout, suppress

from components.commands import run

CLUSTER = ("patients", "events", "ssr", "predicted_risk", "observed_risk", "observed_risk_upper")
MEASURES = ("within_share", "silhouette", "gap", "lowest_stability")


def printed(*arguments):
    with redirect_stdout(io.StringIO()) as out, suppress(SystemExit):
        run([*map(str, arguments), "--format", "json"])
    return json.loads(out.getvalue())


def numbers(study):
    """By name, all at the fitted horizon."""
    found = {}

    def add(about, record, keys):
        found.update({f"{about}: {key}": record[key] for key in keys})

    views = [[], ["--best"], ["--view", "Three"]]
    views += [["--criterion", r, "--clusters", k] for r in ("martingale", "logrank") for k in "29"]
    for view in views:
        about, cut = " ".join(["clusters", *view]), printed("clusters", study, *view)
        add(about, cut, ("criterion", "cut", "horizon"))
        add(f"{about}, concordance", cut["concordance"], ("estimate", "se", "on"))
        for cluster in cut["clusters"]:
            add(f"{about}, id {cluster['id']}", cluster, ("name", *CLUSTER))
            add(f"{about}, id {cluster['id']}, held out", cluster["held_out"], ("observed_risk",))
    kmeans = printed("kmeans", study, "--k", 3)
    add("kmeans", kmeans, ("distinct_clusters", "horizon"))
    for row in kmeans["measures"]:
        add(f"kmeans, k {row['k']}", row, MEASURES)
    for row in kmeans["clusters"]:
        risks = [key for key in row if key.endswith(" risk estimate")]
        add(f"kmeans, cluster {row['cluster']}", row, ("patients", "age mean", *risks))
    compared = printed("compare", study, "--view", "Three")
    for command, result in (("kmeans", kmeans), ("compare", compared)):
        for row in result["models"]:
            add(f"{command}, concordance of {row['model']}", row["concordance"], ("estimate", "se"))
    return found


if __name__ == "__main__":
    print(json.dumps(numbers(sys.argv[1]), indent=0))
