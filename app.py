"""Wiring: the dashboard, its server, and the `cutline` command."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash

    from components.settings import Settings


def create_app(settings: "Settings") -> "Dash":
    from dash import Dash

    from analytics.errors import UserError
    from components import shell
    from components.widgets.text import show_message

    def on_error(error: Exception) -> None:
        if not isinstance(error, UserError):
            raise error
        show_message(str(error))

    app = Dash(
        __name__,
        title="Cutline",
        update_title=None,
        assets_folder=str(Path(__file__).parent / "assets"),
        pages_folder="",
        suppress_callback_exceptions=True,
        enable_mcp=False,
        on_error=on_error,
    )
    app.server.config["CUTLINE"] = settings
    app.layout = shell.layout()
    shell.register(app)
    return app


def main() -> None:
    from components.commands import run

    run()


if __name__ == "__main__":
    main()
