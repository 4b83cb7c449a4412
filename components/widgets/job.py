"""What a page shows while its stage is not there yet."""

from dash import html
from dash.development.base_component import Component

from components.address import Address


def waiting(address: Address, result: str) -> Component:
    return html.H1(f"This study has no {result} stage yet.")
