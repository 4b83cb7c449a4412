"""Twenty simulated users drag and drill for two minutes under gunicorn, while fits run."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import numpy as np
import psutil

from benchmarks.measuring import CUTLINE, row, verdict, whole_process
from benchmarks.processes import ONLY_HIERARCHY
from benchmarks.registers import FIT, china_csv, china_study
from tests.servers import Link, Servers

USERS = 20
SECONDS = 120
PAUSE = 2.0
"""The mean wait between a user's releases."""


class User:
    """Sends the two requests that a release makes."""

    def __init__(self, link: Link) -> None:
        self.base = link.base
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        self.opener.open(link).read()
        self.callbacks = json.load(self.opener.open(f"{self.base}/_dash-dependencies"))

    def call(self, first_output: str, *values: Any) -> dict[str, Any]:
        found = next(c for c in self.callbacks if c["output"].startswith(f"..{first_output}."))
        given = iter(values)
        names = (name.split(".") for name in found["output"].strip(".").split("..."))
        outputs = [{"id": name, "property": part} for name, part in names]
        body = {"output": found["output"], "outputs": outputs, "changedPropIds": []}
        body |= {
            p: [{**each, "value": next(given)} for each in found[p]] for p in ("inputs", "state")
        }
        headers = {"Content-Type": "application/json"}
        request = Request(f"{self.base}/_dash-update-component", json.dumps(body).encode(), headers)
        return json.load(self.opener.open(request, timeout=60))["response"]

    def release(self, parameters: dict[str, Any]) -> list[int]:
        search = f"?{urlencode(parameters)}"
        if not json.load(self.opener.open(f"{self.base}/hierarchy-curves.json{search}"))["data"]:
            raise ValueError("There are no curves.")
        drawn = self.call("view-data", search, "/hierarchy", search)
        view, rows = drawn["view-data"]["data"], drawn["cluster-table"]["rowData"]
        if [each["id"] for each in rows] != view["nodes"]:
            raise ValueError("The table is not this view's.")
        return view["nodes"]


def _explore(link: Link, study: str, seed: int, until: float) -> list[float | None]:
    """Each release's seconds, or None where it failed."""
    rng, user, waits = random.Random(seed), User(link), []
    while time.monotonic() < until:
        time.sleep(rng.uniform(0, 2 * PAUSE))
        clusters = rng.randint(3, 60)
        parameters = {"study": study, "clusters": clusters}
        if rng.random() < 0.5:
            parameters["close"] = parameters["select"] = rng.randint(1, 2 * clusters - 2)
        start = time.monotonic()
        try:
            user.release(parameters)
            waits.append(time.monotonic() - start)
        except (OSError, KeyError, ValueError):
            waits.append(None)
    return waits


def _keep_fitting(folder: Path, until: float) -> None:
    while time.monotonic() < until:
        whole_process(*CUTLINE, "fit", china_csv(folder), "--out", folder / "refit", *FIT)


def run(folder: Path) -> None:
    study, servers = china_study(folder, 1, *ONLY_HIERARCHY), Servers(folder)
    try:
        link = servers.gunicorn(study)
        until, memory = time.monotonic() + SECONDS, []
        with ThreadPoolExecutor(USERS + 1) as pool:
            fitting = pool.submit(_keep_fitting, folder, until)
            users = [pool.submit(_explore, link, study.name, n, until) for n in range(USERS)]
            for _ in range(4):
                time.sleep(SECONDS / 4)
                workers = psutil.Process(link.process.pid).children()
                memory.append(sum(worker.memory_info().rss for worker in workers) / 2**20)
            waits = [wait for user in users for wait in user.result()]
            fitting.result()
    finally:
        servers.stop()
    errors = waits.count(None)
    middle, slow = np.quantile([wait for wait in waits if wait], [0.5, 0.95])
    row(
        f"{USERS} users for {SECONDS} s, during fits",
        f"{len(waits):,} releases, {errors} errors; median {middle:.2f} s, 95% in {slow:.2f} s",
        f"Workers, every 30 s: {', '.join(f'{size:,.0f}' for size in memory)} MB",
        "",
        verdict("no error, flat memory", not errors and memory[-1] < 1.05 * memory[0]),
    )
