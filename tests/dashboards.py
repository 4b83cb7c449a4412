"""The dashboard in this process, used over HTTP as a browser would."""

import inspect
import json
from urllib.parse import quote

from dash._utils import split_callback_id

from app import create_app
from components.pages.shell import render
from components.server.settings import Settings


class Dashboard:
    def __init__(self, *studies, **settings):
        paths = [study.path for study in studies]
        self.app = create_app(Settings.from_environment(studies=paths, **settings))
        self.server = self.app.server
        self.secret = self.server.config["CUTLINE_SECRET"]
        self.workspace = self.server.config["CUTLINE_WORKSPACE"]
        self.stranger = self.server.test_client()
        self.client = self.server.test_client()
        self.client.get(f"/?token={self.secret}")

    def upload(self, content, name="cohort.csv"):
        headers = {"X-File-Name": quote(name), "Accept": "application/json"}
        return self.client.post("/upload", data=content, headers=headers)

    def call(self, function, *values, id=None):
        """Run a callback on the values of its inputs and state, and then any address.

        `id` fills in a pattern.
        """
        output, found = next(
            (output, found)
            for output, found in self.app.callback_map.items()
            if inspect.unwrap(found.get("callback")) is function
        )
        wires = [each for part in ("inputs", "state") for each in found[part]]
        page, _, query = "".join(values[sum(each["id"] != "url" for each in wires) :]).partition(
            "?"
        )
        given, url = iter(values), {"pathname": f"/{page}", "search": f"?{query}"}

        def filled(each):
            value = url[each["property"]] if each["id"] == "url" else next(given)
            return {**each, "id": _filled(each["id"], id), "value": value}

        inputs, state = (list(map(filled, found[part])) for part in ("inputs", "state"))
        first = inputs[0]
        changed = json.dumps(id, sort_keys=True, separators=(",", ":")) if id else first["id"]
        body = {"output": output, "inputs": inputs, "state": state}
        if not found.get("no_output"):
            body["outputs"] = split_callback_id(output)
        body["changedPropIds"] = [f"{changed}.{first['property']}"]
        return Reply(self.client.post("/_dash-update-component", json=body))

    def page(self, address):
        return self.call(render, address, None, address)


def _filled(name, id):
    return json.loads(name) | id if name.startswith("{") else name


def walk(node):
    if isinstance(node, dict):
        yield node
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
        yield from walk(child)


def text_of(node):
    if isinstance(node, list):
        return " ".join(filter(None, map(text_of, node)))
    if isinstance(node, dict):
        return text_of(node.get("props", node).get("children"))
    return "" if node is None else str(node)


class Reply:
    def __init__(self, response):
        assert response.status_code in (200, 204), response.text
        body = response.json if response.status_code == 200 else {}
        self.drawn = list(body.get("response", {}).values())
        self.side = body.get("sideUpdate", {})

    @property
    def text(self):
        return text_of(self.drawn)

    @property
    def message(self):
        return text_of(self.side.get("message"))

    @property
    def goes_to(self):
        return self.side["navigation"]["data"]["href"]

    def find(self, kind):
        """The properties of each component of a kind, such as "Button"."""
        return [node["props"] for node in walk(self.drawn) if node.get("type") == kind]
