"""A view as boxes and arrows, which lead a reader by hand to the group that `predict` gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from textwrap import wrap
from typing import Any

from analytics.cohort.model import EVENT, Cohort
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.paths import EVERYONE, PathCondition, last_step
from analytics.hierarchy.prediction import learned_ways, node_risks
from analytics.hierarchy.tree import node_sums
from analytics.wording import counted
from components.figures.groups import colours_of
from components.figures.lettering import ROW, SMALL, note, text_width, wrapped
from components.figures.parts import Corners, diagram, outlines
from components.figures.style import NEUTRAL, Figure, plain, translucent
from components.text.numbers import percent
from components.text.risks import risk_phrase

_BOX, _ARROW, _GAP, _INDENT = 32, 7, 7, 16
"""In pixels, as are all sizes here."""
_WRAP = 26
_LONGEST = 300
"""Characters. Past this a list of levels is only counted."""


@dataclass(frozen=True)
class Box:
    """A node, with the `condition` on the arrow to it. None stands for a number that is withheld.

    A box that ends the chart has its group's `title`, `colour` and predicted `risk`.
    """

    node: int
    parent: int
    condition: PathCondition | None
    title: str
    colour: str | None
    patients: int | None
    events: int | None
    risk: float | None


def flow_boxes(grouping: Grouping, cohort: Cohort) -> list[Box]:
    """Parents first, and only as far as it takes to decide the group. Counts are of everyone."""
    cut, of_node = grouping.cut, grouping.of_node
    tree, counts = cut.hierarchy.tree, cut.hierarchy.counts
    risks = node_risks(grouping)
    events = node_sums(tree.parent, counts.group // 2, counts.count * (counts.status == EVENT))
    ways, colours = learned_ways(cut, cohort), colours_of(grouping)

    def box(node: int) -> Box:
        parent, condition = int(tree.parent[node]), None
        title, colour, risk = "" if node else EVERYONE, None, float(risks[node])
        if node:
            condition = last_step(tree, cut.stage.candidates, node, bool(ways[node][-2]))
        if of_node[node] >= 0:
            group = grouping.groups[of_node[node]]
            title = group.name or f"{grouping.noun.capitalize()} {group.tag}"
            colour = colours[of_node[node]]
        size = int(cut.hierarchy.sizes[node])
        return Box(node, parent, condition, title, colour, size, int(events[node]), risk)

    return [box(node) for node in (0, *ways) if not node or of_node[tree.parent[node]] < 0]


def flow_key(grouping: Grouping, with_events: bool = True) -> str:
    own = ", and in a coloured box that of the whole class" if grouping.classes else ""
    events = " Events are over all follow-up." * with_events
    return (
        f"Percentages are the predicted {risk_phrase(grouping.cut)}{own}.{events} Where no arrow "
        f"fits, as for a missing value, stop: that box gives the risk, and no {grouping.noun}."
    )


def _label(box: Box) -> list[str]:
    if box.condition is None:
        return []
    text = box.condition.text if len(box.condition.text) <= _LONGEST else box.condition.short
    return wrap(text, max(_WRAP, len(text) // 5), break_on_hyphens=False)


def _lines(box: Box) -> tuple[str, str]:
    risk = "" if box.risk is None else percent(box.risk)
    counts = ((box.patients, "patient"), (box.events, "event"))
    return (
        ": ".join(filter(None, (box.title, risk))),
        ", ".join(counted(number, noun) for number, noun in counts if number is not None),
    )


def _box_width(box: Box) -> float:
    heading, counts = _lines(box)
    return round(max(1.08 * text_width(heading), text_width(counts, SMALL - 1)) + 8)


def _label_width(box: Box) -> float:
    return max(map(text_width, _label(box)), default=0)


def _above(box: Box) -> float:
    """From the top of a box's arrow down to the box."""
    return _ARROW + ROW * len(_label(box)) + _ARROW if box.condition else 0


@dataclass(frozen=True)
class _Block:
    """A box, with its middle at `x`, over the blocks of its children, each at an x and y."""

    box: Box
    width: float
    height: float
    x: float
    below: tuple[tuple["_Block", float, float], ...] = ()
    stacked: bool = False


def _blocks(box: Box, children: Sequence[list[_Block]], room: float) -> list[_Block]:
    """Ways to draw a branch, from the narrowest on, each less high than the one before.

    Two children stand side by side, or else one under the other, the shorter first and indented.
    """
    own = max(_box_width(box), _label_width(box))
    top = _above(box) + _BOX
    if not children:
        return [_Block(box, own, top, own / 2)]
    found, fork = [], top + _GAP
    for a, b in product(*children):
        beside = a.width + _GAP
        x = max((a.x + beside + b.x) / 2, own / 2)
        width, height = max(beside + b.width, x + own / 2), fork + max(a.height, b.height)
        found.append(_Block(box, width, height, x, ((a, 0, fork), (b, beside, fork))))
        a, b = sorted((a, b), key=lambda block: block.height)
        # The stem leaves the box at its left, which a wider label pushes to the right.
        indent, second = (own - _box_width(box)) / 2 + _INDENT, top + a.height
        # The stem ends at the second child's label, so only that needs to stand clear of it.
        clear = max(indent - b.x + _label_width(b.box) / 2, 0)
        width = max(own, indent + a.width, clear + b.width)
        below = (a, indent, top), (b, clear, second)
        found.append(_Block(box, width, second + b.height, own / 2, below, stacked=True))
    kept: list[_Block] = []
    for block in sorted(found, key=lambda block: (block.width, block.height)):
        if not kept or (block.width <= room and block.height < kept[-1].height):
            kept.append(block)
    return kept


def _words(lines: Sequence[str], x: float, y: float) -> dict[str, Any]:
    return note("<br>".join(map(plain, lines)), x, y, "center", "top")


def _box_note(box: Box, x: float, y: float, border: int) -> dict[str, Any]:
    heading, counts = map(plain, _lines(box))
    heading = f"<b>{heading}</b>" if box.title else heading
    text = f'{heading}<br><span style="font-size:{SMALL - 1}px">{counts}</span>'
    drawn = note(text, x, y, "center", "top")
    drawn.update(
        name=str(box.node),
        width=_box_width(box) - 2 * border,
        height=_BOX - 2 * border,
        borderwidth=border,
        bordercolor=box.colour or NEUTRAL,
        bgcolor=translucent(box.colour, 0.22) if box.colour else "#fff",
        captureevents=True,
    )
    return drawn


def flow_chart(
    boxes: Sequence[Box], key: str = "", width: int = 700, selected: Collection[int] = ()
) -> Figure:
    """A `diagram`, as low as `width` allows. Each box is an annotation named by its node."""
    below: dict[int, list[list[_Block]]] = {}
    for box in reversed(boxes):
        ways = _blocks(box, below.get(box.node, [])[::-1], width - 2 * _GAP)
        below.setdefault(box.parent, []).append(ways)
    root = ways[-1]
    width = max(width, round(root.width) + 2 * _GAP)
    notes, heads = [], []
    lines: list[Corners] = []
    waiting = [(root, (width - root.width) / 2, float(_GAP))]
    while waiting:
        block, left, top = waiting.pop()
        x, y = left + block.x, top + _above(block.box)
        notes.append(_box_note(block.box, x, y, 3 if block.box.node in selected else 1))
        if block.box.condition:
            notes.append(_words(_label(block.box), x, top + _ARROW - 2))
            heads.append([(x, y - 4)])
        stem = x - (_box_width(block.box) - _INDENT) / 2 * block.stacked
        for child, dx, dy in block.below:
            to, fork = left + dx + child.x, top + dy
            way = [(stem, fork), (to, fork), (to, fork + 5)]
            if block.stacked:
                level = fork + _ARROW + ROW / 2
                way = [(stem, level), (to - _label_width(child.box) / 2 - 2, level)]
            lines.append([(stem, y + _BOX), *way])
            waiting.append((child, left + dx, fork))
    words = wrapped(key, width - 2 * _GAP) if key else []
    notes += [_words(words, width / 2, root.height + 2.5 * _GAP)] * bool(key)
    drawn = diagram(notes, lines, width, round(root.height + 3 * _GAP + ROW * len(words)))
    head = {"symbol": "triangle-down", "color": NEUTRAL}
    drawn["data"].append(outlines(heads, mode="markers", marker=head))
    return drawn
