"""Who may come in: the secret link and its cookie, and the checks on Host and Origin."""

import hashlib
import hmac
import secrets
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from flask import Flask, current_app, redirect, request
from werkzeug import Response

from analytics.studies.workspace import Workspace
from components.server.routes.errors import error_page
from components.server.settings import Settings, current_settings, current_workspace, signed

LOOPBACK = ("localhost", "127.0.0.1", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")
_COOKIE_SECONDS = 30 * 24 * 3600


def _cookie_name() -> str:
    # Browsers share cookies among ports, and two workspaces must not sign each other out.
    return f"cutline-{signed('cookie name')[:8]}"


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _ticket_file(workspace: Workspace, ticket: str) -> Path:
    return workspace.folder("uploads") / f"ticket-{hashlib.sha256(ticket.encode()).hexdigest()}"


def issue_ticket(workspace: Workspace) -> str:
    """Stands in for the secret once. Other users of a computer can read a browser's arguments."""
    ticket = secrets.token_urlsafe(32)
    _ticket_file(workspace, ticket).mkdir()
    return ticket


def _redeem(ticket: str) -> bool:
    try:
        _ticket_file(current_workspace(), ticket).rmdir()
    except FileNotFoundError:
        return False
    return True


def _is_ours(host: str, settings: Settings) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        if name and name in (*LOOPBACK, *settings.hosts, urlsplit(settings.url).hostname):
            return True
        # Only a name can be pointed at this server by a stranger's web page.
        return bool(set(EVERY_ADDRESS) & set(settings.hosts)) and bool(ip_address(name or ""))
    except ValueError:
        return False


def _comes_from_our_pages(settings: Settings) -> bool:
    origin = request.headers.get("Origin")
    if origin is None:
        return True
    public = urlsplit(settings.url.lower())
    ours = [f"{scheme}://{request.host.lower()}" for scheme in ("http", "https")]
    return origin.lower() in (*ours, f"{public.scheme}://{public.netloc}")


def _without_token(settings: Settings) -> Response:
    query = urlencode([(k, v) for k, v in request.args.items(multi=True) if k != "token"], safe=",")
    page = quote(request.path.lstrip("/"))
    return redirect(f"{settings.prefix}{page}?{query}".removesuffix("?"), 303)


def _sign_in(settings: Settings) -> Response:
    response = _without_token(settings)
    response.set_cookie(
        _cookie_name(),
        signed("cookie"),
        max_age=_COOKIE_SECONDS,
        path=settings.prefix,
        secure=settings.url.startswith("https:"),
        httponly=True,
        samesite="Lax",
    )
    return response


def guard() -> Response | None:
    if request.endpoint == "health":
        return None
    settings = current_settings()
    if not _is_ours(request.host, settings):
        return error_page(
            403,
            "Cutline does not answer to this address",
            "Open the link that Cutline printed when it started. If you run this server under "
            "this name, give its address in CUTLINE_URL.",
        )
    if not _comes_from_our_pages(settings):
        return error_page(403, "This request came from another site", "Cutline has refused it.")
    if settings.public:
        return None
    token = request.args.get("token", "") if request.method == "GET" else ""
    if token and (_same(token, current_app.config["CUTLINE_SECRET"]) or _redeem(token)):
        return _sign_in(settings)
    if _same(request.cookies.get(_cookie_name(), ""), signed("cookie")):
        return _without_token(settings) if token else None
    return error_page(
        401,
        "Open Cutline with its link",
        "Cutline holds patient data, so it opens only with the link that it printed when it "
        'started. The link has "token=" in it. Look in the window where you started Cutline, or '
        "ask the person who runs it for you. After that, this address will work in this browser.",
    )


def register(server: Flask) -> None:
    server.before_request_funcs.setdefault(None, []).insert(0, guard)
    server.add_url_rule("/health", "health", lambda: Response("ok\n", mimetype="text/plain"))
