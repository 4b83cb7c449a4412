import mimetypes
import re
from io import BytesIO

import pandas as pd
import pytest

from analytics.errors import UserError
from components.widgets.upload import find_upload
from tests.dashboards import Dashboard
from tests.studies_on_disk import make_study

TABLE = "/download/hierarchy/clusters"


def test_a_table_downloads_for_the_view_in_the_address(tmp_path):
    client = Dashboard(make_study(tmp_path / "trial")).client
    csv, xlsx = (client.get(f"{TABLE}.{kind}?study=trial&clusters=3") for kind in ("csv", "xlsx"))
    assert csv.data.startswith(b"\xef\xbb\xbf")
    assert csv.headers["Content-Disposition"] == "attachment; filename=Trial-clusters.csv"
    frame = pd.read_csv(BytesIO(csv.data))
    assert len(frame) == 3 and "simulated" not in csv.text
    from_excel = pd.read_excel(BytesIO(xlsx.data), engine="calamine")
    pd.testing.assert_frame_equal(frame, from_excel, check_dtype=False)


def test_a_simulated_studys_download_says_so_in_name_and_content(tmp_path):
    study = make_study(tmp_path / "trial", name='A "b"\r\n<c>/d', simulated=True)
    response = Dashboard(study).client.get(f"{TABLE}.csv?study=trial")
    assert response.headers["Content-Disposition"].endswith("=simulated-A-b-c-d-clusters.csv")
    assert set(pd.read_csv(BytesIO(response.data))["data"]) == {"simulated"}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("hierarchy/nothing.csv", 404),
        ("nothing/clusters.csv", 404),
        ("hierarchy/clusters.csv", 400),
    ],
)
def test_a_download_that_is_not_there_is_refused(path, status):
    assert Dashboard().client.get(f"/download/{path}").status_code == status


def test_scripts_and_styles_keep_their_types_whatever_the_system_says():
    kinds = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    for suffix in kinds:
        mimetypes.add_type("text/plain", suffix)
    client = Dashboard().client
    linked = re.findall(r'(?:src|href)="(/[^"?]+)', client.get("/").text)
    served = {(url[url.rindex(".") :], client.get(url).mimetype) for url in linked}
    assert served | {(".svg", client.get("/assets/icons/logo.svg").mimetype)} == set(kinds.items())


def test_an_upload_gives_a_token_for_a_table_and_is_removed_after_use():
    dashboard = Dashboard()
    token = dashboard.upload("age;sex\n50;m\n", "Müller, Anna.csv").json["token"]
    assert not [path for path in dashboard.workspace.path.rglob("*") if "Anna" in path.name]
    with dashboard.server.app_context():
        upload = find_upload(token)
        assert upload.table().columns == ["age", "sex"]
        upload.discard()
        with pytest.raises(UserError, match="no longer here"):
            find_upload(token)
    assert not list(dashboard.workspace.scratch().parent.iterdir())


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing():
    dashboard = Dashboard(upload_mb=1)
    response = dashboard.upload(bytes(2**20 + 1))
    assert response.status_code == 413 and "larger than 1 MB" in response.json["error"]
    assert not list(dashboard.workspace.scratch().parent.iterdir())
    assert dashboard.upload(bytes(2**20)).status_code == 200


def test_an_upload_may_be_larger_than_any_other_request():
    dashboard, content = Dashboard(), bytes(17 * 2**20)
    assert dashboard.upload(content).status_code == 200
    callback = dashboard.client.post(
        "/_dash-update-component", data=content, content_type="application/json"
    )
    assert callback.status_code == 413
