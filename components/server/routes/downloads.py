"""Downloads: the tables that pages offer, and helpers for routes that give other files."""

import re
from io import BytesIO

import pandas as pd
from flask import Flask, Response, abort, request, send_file

from analytics.studies.store import Study
from components.pages.shell import PAGES
from components.server.address import Address
from components.tables.spreadsheets import csv_text, xlsx_bytes


def request_address(page: str) -> Address:
    """The address in this request's query, as the page would read it."""
    return Address(page, request.args.to_dict())


def attachment(content: bytes, name: str, study: Study | None = None) -> Response:
    """`name` has a suffix, such as "report.html". The study's name is put in front of it."""
    if study is not None:
        mark = "simulated " if study.spec.simulated else ""
        title = re.sub("simulated", "", study.name, flags=re.IGNORECASE) if mark else study.name
        name = f"{mark}{title[:60]} {name}"
    stem, _, suffix = name.rpartition(".")
    stem = re.sub(r"\W+", "-", stem).strip("-")
    return send_file(BytesIO(content), as_attachment=True, download_name=f"{stem}.{suffix}")


def table_attachment(frame: pd.DataFrame, name: str, study: Study | None = None) -> Response:
    """`name` ends in ".csv" or ".xlsx"."""
    frame = study.spec.marked(frame) if study else frame
    # Without the byte order mark, Excel reads "≥" as three other characters.
    content = xlsx_bytes(frame) if name.endswith(".xlsx") else csv_text(frame).encode("utf-8-sig")
    return attachment(content, name, study)


def _page_table(page: str, table: str, kind: str) -> Response:
    tables = PAGES[page].tables if page in PAGES else {}
    if table not in tables:
        abort(404, "There is no such table.")
    address = request_address(page)
    study = address.study if "study" in address.parameters else None
    return table_attachment(tables[table](address), f"{table}.{kind}", study)


def register(server: Flask) -> None:
    server.add_url_rule("/download/<page>/<table>.<any(csv,xlsx):kind>", view_func=_page_table)
