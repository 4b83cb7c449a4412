"""The dendrogram and the curves, which assets/curves.js asks for at the size that it has."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic_core import to_json

from components.figures.dendrogram import dendrogram_figure, labels_ahead
from components.figures.groups import groups_figure
from components.figures.style import Figure, Pixels, enlarged
from components.pages.hierarchy.screen import UNEDITED, Screen
from components.server.address import Address
from components.server.cache import memoised

_EVERY_CUT_UP_TO = 48
_DEEPER_CUTS = 10


def _pixels(text: str) -> Pixels:
    width, height = (min(max(int(side), 200), 8000) for side in text.split("x"))
    return width, height


def _sized(screen: Screen, draw: Callable[[Pixels], Figure]) -> Figure:
    """When presenting, a smaller figure is enlarged to fill the room."""
    width, height = screen.address.get("size", _pixels) or (660, 520)
    times = min(max(width / 560, 1.1), 1.6) if screen.presenting else 1
    drawn = draw((width / times, height / times))
    return enlarged(drawn, times) if screen.presenting else drawn


def curves(screen: Screen) -> Figure:
    return _sized(
        screen,
        lambda pixels: groups_figure(
            screen.grouping,
            screen.scale,
            screen.part,
            clusters=screen.cut.by_cluster,
            selected=screen.selected,
            inside=screen.inside.id if screen.inside else None,
            pixels=pixels,
        ),
    )


def dendrogram(screen: Screen) -> Figure:
    """With the `labels` that a drag may bring into use."""
    grouping, scale = screen.grouping, screen.ruler.scale
    selected = screen.inside.nodes if screen.inside else screen.selected

    def draw(pixels: Pixels) -> Figure:
        labels = [list(label[:4]) for label in labels_ahead(grouping, scale, pixels)]
        drawn = dendrogram_figure(grouping, scale, selected=selected, pixels=pixels)
        return {**drawn, "labels": labels}

    return _sized(screen, draw)


def _frames(address: Address) -> bytes:
    leaves = address.hierarchies.rule(address.get("criterion", str)).tree.leaves
    deeper = np.geomspace(min(_EVERY_CUT_UP_TO, leaves), leaves, _DEEPER_CUTS + 1).round()
    counts = sorted({*range(1, min(_EVERY_CUT_UP_TO, leaves)), *map(int, deeper)})
    known: dict[bytes, int] = {}
    frames: list[dict[str, Any]] = []
    for count in counts:
        screen = Screen(Address(address.page, {**address.parameters, "clusters": str(count)}))
        drawn, groups = curves(screen), screen.grouping.groups
        frames.append(
            {
                "clusters": count,
                "layout": drawn["layout"],
                "data": [known.setdefault(to_json(trace), len(known)) for trace in drawn["data"]],
                "colours": screen.colours,
                "tags": {node: group.tag for group in groups for node in group.nodes},
            }
        )
    return b'{"frames":%s,"traces":[%s]}' % (to_json(frames), b",".join(known))


def frames(screen: Screen) -> bytes:
    """As JSON, the very figures that `curves` gives for the upper cuts and some deeper ones.

    They are sent ahead of a drag. Most traces recur from cut to cut, and are sent once.
    """
    address = screen.address
    plain = {k: v for k, v in address.parameters.items() if k not in (*UNEDITED, "clusters")}
    key = ("frames", *sorted(plain.items()), *address.cut.names.items())
    return memoised(address.study, ("hierarchy",), key, lambda: _frames(Address("", plain)))
