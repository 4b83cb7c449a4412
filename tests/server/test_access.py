import re
import warnings

import pytest

from analytics.errors import UserError
from analytics.studies.store import Study
from components.pages import new_study, studies
from components.server.routes.access import issue_ticket
from components.server.serving import keep_values_out_of_logs
from components.server.settings import Settings
from components.widgets import job
from tests.dashboards import Dashboard
from tests.studies_on_disk import contents, make_study

MARKER = "MARKER-4711"
PROXIED = "https://clinic.test/tools/cutline/"


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "trial")


def stored(dashboard):
    return Study(dashboard.workspace.adopt(make_study(dashboard.workspace.scratch()).path))


def test_every_route_but_the_health_check_needs_the_secret(study):
    dashboard = Dashboard(study)
    answers = {}
    for rule in dashboard.server.url_map.iter_rules():
        path = re.sub(r"<[^>]*>", "csv", rule.rule)
        for method in rule.methods:
            response = dashboard.stranger.open(f"{path}?study=trial", method=method)
            answers.setdefault(response.status_code, set()).add(rule.rule)
    assert answers.pop(200) == {"/health"}
    assert answers.keys() == {401}
    assert {"/upload", "/_dash-update-component", "/assets/<path:filename>"} <= answers[401]
    assert "token=" in dashboard.stranger.get("/").text


def test_the_secret_is_swapped_for_a_cookie_and_leaves_the_address(study):
    dashboard = Dashboard(study)
    browser = dashboard.stranger
    response = browser.get(f"/hierarchy?study=trial&token={dashboard.secret}&open=1,2")
    assert response.location == "/hierarchy?study=trial&open=1,2"
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and dashboard.secret not in cookie
    assert browser.get(response.location).status_code == 200


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_a_wrong_secret_or_cookie_is_refused(token):
    dashboard = Dashboard()
    name = dashboard.client.get(f"/?token={dashboard.secret}").headers["Set-Cookie"].split("=")[0]
    dashboard.stranger.set_cookie(name, token)
    assert dashboard.stranger.get("/", query_string={"token": token}).status_code == 401


def test_workers_share_a_secret_and_a_new_one_signs_everybody_out(monkeypatch):
    first = Dashboard()
    cookie = first.client.get(f"/?token={first.secret}").headers["Set-Cookie"].split(";")[0]

    def status():
        client = Dashboard().server.test_client(use_cookies=False)
        return client.get("/", headers={"Cookie": cookie}).status_code

    assert status() == 200
    monkeypatch.setenv("CUTLINE_SECRET", "another secret, long enough")
    assert status() == 401


def test_the_link_given_to_the_browser_works_once():
    dashboard = Dashboard()
    link = f"/?token={issue_ticket(dashboard.workspace)}"
    assert [dashboard.server.test_client().get(link).status_code for _ in range(2)] == [303, 401]


@pytest.mark.parametrize(
    ("hosts", "host", "status"),
    [
        ("", "localhost:8050", 303),
        ("", "[::1]:8050", 303),
        ("", "other.test", 403),
        ("", "localhost.other.test", 403),
        ("", "192.0.2.7", 403),
        ("Ward.test", "ward.test:81", 303),
        ("0.0.0.0", "192.0.2.7:8050", 303),
        ("0.0.0.0", "other.test", 403),
    ],
)
def test_a_foreign_host_is_refused_even_with_the_secret(hosts, host, status):
    dashboard = Dashboard(hosts=hosts)
    response = dashboard.stranger.get(f"/?token={dashboard.secret}", headers={"Host": host})
    assert response.status_code == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://localhost", 200),
        ("http://other.test", 403),
        ("http://localhost:9", 403),
        ("null", 403),
    ],
)
def test_a_foreign_origin_is_refused_even_with_the_cookie(origin, status):
    response = Dashboard().client.post("/upload", data="a\n1", headers={"Origin": origin})
    assert response.status_code == status


@pytest.mark.parametrize("path", ["/", "/tools/cutline/"])
def test_a_proxy_may_strip_the_prefix_or_pass_it_on(path):
    dashboard = Dashboard(url=PROXIED)
    proxy = dashboard.server.test_client(use_cookies=False)
    response = proxy.get(f"{path}studies?token={dashboard.secret}", headers={"Host": "clinic.test"})
    cookie = response.headers["Set-Cookie"]
    assert response.location == "/tools/cutline/studies"
    assert "Secure" in cookie and "Path=/tools/cutline/" in cookie
    headers = {"Cookie": cookie.split(";")[0], "Origin": "https://clinic.test"}
    sources = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', proxy.get(path, headers=headers).text)
    assert sources and all(source.startswith("/tools/cutline/") for source in sources)
    assert proxy.post(f"{path}upload", data="a\n1", headers=headers).status_code == 200
    assert proxy.get("/tools/cutline?a=1").location == "/tools/cutline/?a=1"


def test_the_content_policy_allows_no_other_origin_and_no_inline_script():
    policy = Dashboard().client.get("/").headers["Content-Security-Policy"]
    rules = {name: set(sources) for name, *sources in map(str.split, policy.split(";"))}
    assert rules["default-src"] == {"'self'"} and rules["frame-ancestors"] == {"'none'"}
    assert {s for s in rules["script-src"] if not s.startswith("'sha256-")} == {"'self'"}
    assert not re.search(r"https?:|\*|unsafe-eval", policy)


def test_only_static_files_may_be_cached(study):
    client = Dashboard(study).client
    for path in ("/", "/_dash-layout", "/download/hierarchy/clusters.csv?study=trial", "/upload"):
        assert client.get(path).headers["Cache-Control"] == "no-store"
    assert client.post("/_dash-update-component", json={}).headers["Cache-Control"] == "no-store"
    with client.get("/assets/base.css") as static:
        assert "no-store" not in static.headers["Cache-Control"]


@pytest.mark.parametrize("fault", [ValueError, UserError])
def test_an_errors_message_reaches_no_log(study, monkeypatch, caplog, capfd, fault):
    def fail(key):
        try:
            raise KeyError(MARKER)
        except KeyError as error:
            raise fault(MARKER) from error

    dashboard = Dashboard(study)
    monkeypatch.setattr("components.server.library.find_study", fail)
    route = dashboard.client.get("/download/hierarchy/clusters.csv?study=trial")
    callback = dashboard.call(studies.rename, 1, None, "Name", "?rename=trial")
    assert MARKER not in caplog.text + "".join(capfd.readouterr())
    if fault is UserError:
        assert route.status_code == 400 and MARKER in route.text and MARKER in callback.message
    else:
        assert route.status_code == 500 and MARKER not in route.text + callback.message
        assert "fault of its own" in callback.message
        assert caplog.text.count("builtins.ValueError") == 2 and "in fail" in caplog.text


def test_a_warning_is_logged_without_its_text(monkeypatch):
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    keep_values_out_of_logs()
    assert warnings.formatwarning(MARKER, UserWarning, "a.py", 3) == "UserWarning at a.py:3\n"


def test_read_only_refuses_uploads_and_changes_on_the_server():
    writable = Dashboard()
    study, token = stored(writable), writable.upload("time,event,age\n1,1,50\n").json["token"]
    key, dashboard = study.path.name, Dashboard(read_only=True)
    before = contents(dashboard.workspace.path)
    assert dashboard.upload("a\n1").status_code == 403
    assert dashboard.client.get(f"/draft/{token}/spec.toml").status_code == 403
    for reply in (
        dashboard.call(studies.rename, 1, None, "Other", f"?rename={key}"),
        dashboard.call(studies.act, 1, id={"study": key, "action": "delete"}),
        dashboard.call(studies.act, 1, id={"study": key, "action": "refit"}),
        dashboard.call(job._run_missing, 1, id={"study": key, "run": "kmeans"}),
        dashboard.call(
            job._press,
            1,
            id={"action": "Restart", "study": key, "name": "fit", "result": ""},
        ),
        dashboard.call(new_study.begin, token, ""),
    ):
        assert "read-only" in reply.message
    assert contents(dashboard.workspace.path) == before
    labels = [button.get("children") for button in dashboard.page("studies").find("Button")]
    assert not {"Rename", "Refit", "Delete"} & set(map(str, labels))


def test_public_needs_no_secret_and_shows_the_examples_alone(study):
    key = stored(Dashboard()).path.name
    dashboard = Dashboard(public=True)
    dashboard.client = dashboard.stranger
    listing = dashboard.page("studies").text
    assert "Pre-diabetes" in listing and "Trial" not in listing
    assert "not here" in dashboard.page(f"hierarchy?study={key}").text
    assert dashboard.client.get(f"/download/hierarchy/clusters.csv?study={key}").status_code == 400
    assert dashboard.upload("a\n1").status_code == 403
    assert dashboard.client.get("/", headers={"Host": "other.test"}).status_code == 403
    with pytest.raises(UserError, match="examples alone"):
        Settings.from_environment(public=True, studies=[study.path])


def test_sharing_named_studies_read_only_hides_the_workspace(study):
    key = stored(Dashboard()).path.name
    assert "not here" not in Dashboard(study).page(f"kmeans?study={key}").text
    assert "not here" in Dashboard(study, read_only=True).page(f"kmeans?study={key}").text
