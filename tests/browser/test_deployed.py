"""Under gunicorn with two workers."""

import os
import re
import shutil
import ssl
import subprocess
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from threading import Thread

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.cohorts import random_cohort
from tests.mistakes import BASE
from tests.studies_on_disk import make_study

pytestmark = pytest.mark.skipif(os.name != "posix", reason="gunicorn does not run on Windows")
MARKER = "Zq4711marker"


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    return [
        make_study(folder / name, name=name, cohort=random_cohort(size, seed)).path
        for seed, (name, size) in enumerate({"north": 1500, "south": 2500}.items())
    ]


@pytest.fixture(scope="module")
def link(module_serve, studies):
    return module_serve.gunicorn(*studies)


def patients_by_cluster(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download clusters as CSV").click()
    return pd.read_csv(download.value.path())["patients"]


def test_two_people_on_different_studies_and_cuts_never_affect_each_other(new_page, link):
    people = [(new_page(), "north", 3, 1500), (new_page(), "south", 7, 2500)]
    for page, study, clusters, _ in people:
        page.goto(link.to("hierarchy", study=study, clusters=clusters))
    for step in range(3):
        for page, _, clusters, _ in people:
            expect(page.get_by_test_id("cluster-count")).to_have_text(str(clusters + step))
            page.get_by_role("slider", name="SSR cut").press("ArrowDown")
            page.wait_for_url(re.compile(f"clusters={clusters + step + 1}"))
    for page, study, clusters, size in people:
        page.reload()
        expect(page.locator("#study-title")).to_have_text(study)
        expect(page.get_by_test_id("cluster-count")).to_have_text(str(clusters + 3))
        patients = patients_by_cluster(page)
        assert (len(patients), patients.sum()) == (clusters + 3, size)
        assert "token" not in page.url
    assert len(set(re.findall(r"worker <(\d+)>", link.log))) == 2


def test_a_marker_planted_in_a_cohort_appears_in_no_log(page, link):
    frame = BASE.assign(
        surname=MARKER,
        ward=[(MARKER, "East")[int(age < 60)] for age in BASE.age],
        bmi=BASE.bmi.astype(object).mask(BASE.index == 3, MARKER),
    )
    file = {"name": f"{MARKER}.csv", "mimeType": "text/csv"}
    page.goto(link)
    page.get_by_label("Choose or drop a file").set_input_files(
        file | {"buffer": frame.to_csv(index=False).encode()}
    )
    expect(page.get_by_role("status")).to_contain_text(MARKER)
    page.get_by_role("button", name="Count them as missing").click()
    page.get_by_role("checkbox", name="age", exact=True).uncheck()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible(timeout=180_000)
    assert patients_by_cluster(page).sum() == len(frame)
    for tab in ("Cohort", "K-means", "Evidence", "Patient"):
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator("#page .answer")).to_be_visible(timeout=180_000)
        expect(page.locator("#page[data-dash-is-loading=true], #page .waiting")).to_have_count(
            0, timeout=180_000
        )
    assert "POST /upload" in link.log
    assert MARKER.lower() not in link.log.lower()


def test_without_the_link_a_page_says_what_to_do(page, link):
    assert page.goto(f"{link.base}/hierarchy?study=north").status == 401
    expect(page.get_by_role("heading")).to_have_text("Open Cutline with its link")
    assert all("401" in problem for problem in page.problems)
    page.problems.clear()


class StripsPrefix(BaseHTTPRequestHandler):
    """A reverse proxy that passes on /tools/cutline/ alone, and not the browser's Host."""

    def forward(self):
        if not self.path.startswith("/tools/cutline/"):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = HTTPConnection(self.server.upstream)
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        upstream.request(self.command, self.path.removeprefix("/tools/cutline"), body, headers)
        response = upstream.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name not in ("Connection", "Transfer-Encoding"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())
        upstream.close()

    do_GET = do_POST = forward


@pytest.fixture
def proxy(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), StripsPrefix, bind_and_activate=False) as server:
        server.request_queue_size = 64
        # Chromium drops a connection to an unknown certificate before it tries again.
        server.handle_error = lambda request, address: None
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.server_bind()
        server.server_activate()
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_it_works_behind_a_tls_proxy_under_a_path_prefix(proxy, new_page, serve, studies):
    address = f"https://127.0.0.1:{proxy.server_port}/tools/cutline/"
    link = serve.gunicorn(*studies, env={"CUTLINE_URL": address})
    proxy.upstream = link.base.removeprefix("http://")
    page = new_page(ignore_https_errors=True)
    page.goto(link.replace(f"{link.base}/", address))
    page.get_by_role("link", name="north").click()
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible()
    assert page.url == f"{address}hierarchy?study=north"
    with page.expect_download() as download:
        page.get_by_role("button", name="Download clusters as CSV").click()
    # Chromium saves no file from an unknown certificate, so the page fetches the same address.
    text = page.evaluate("url => fetch(url).then(reply => reply.text())", download.value.url)
    assert pd.read_csv(StringIO(text))["patients"].sum() == 1500
    page.get_by_role("link", name="Cutline").click()
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": BASE.to_csv(index=False).encode()}
    page.get_by_label("Choose or drop a file").set_input_files(file)
    expect(page.get_by_test_id("form-counts")).to_be_visible()
    assert page.url.startswith(f"{address}new?draft=")
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
