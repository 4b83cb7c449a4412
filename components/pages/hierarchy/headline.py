"""The page's answer in a sentence, and who is at the highest risk."""

from analytics.hierarchy.paths import last_step, path_text, paths
from analytics.wording import counted, listed
from components.pages.hierarchy.screen import Screen
from components.text.numbers import percent, risk_text
from components.text.risks import ranks_usefully, risk_phrase

_LETTERS_FOR_RULES = 150


def headline(screen: Screen) -> str:
    cut, grouping = screen.cut, screen.grouping
    risks, risk = [group.risk for group in grouping.groups], risk_phrase(cut, goes_on=True)
    groups = f"{len(risks):,} {grouping.plural}"
    if len(risks) == 1:
        return f"With everyone in one cluster, the predicted {risk} is {percent(risks[0])}"
    if not ranks_usefully(cut, grouping.concordance):
        return f"These {groups} are not shown to rank the {risk} usefully"
    span = f"{percent(risks[-1])} to {percent(risks[0])}"
    return f"Across {groups}, the predicted {risk} runs from {span}"


def _highest(screen: Screen) -> str:
    cut, top, noun = screen.cut, screen.groups[0], screen.grouping.noun
    rules = [listed(step.short for step in path if step.text) for path in top.rule]
    said = 1
    while said < len(rules) and len("".join(rules[: said + 1])) <= _LETTERS_FOR_RULES:
        said += 1
    rest = [counted(len(rules) - said, "more rule")] * (said < len(rules))
    patients = counted(int(cut.hierarchy.sizes[list(top.nodes)].sum()), "patient")
    name = f"{noun} {top.tag}" + f" ({top.name})" * bool(top.name)
    text = f"Highest is {name}, with {patients}: {'; or '.join([*rules[:said], *rest])}."
    if top.held_out:
        unseen = "held-out" if cut.stage.held_out else "out-of-fold"
        text += f" Its {unseen} risk is {risk_text(top.held_out.risk)}."
    return text


def _last_split(screen: Screen) -> str:
    cut = screen.cut
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    node = int(tree.parent[cut.nodes.max()])
    sides = (
        f"{last_step(tree, candidates, child).short} ({percent(cut.risks[child])})"
        for child in (tree.child[node], tree.child[node] + 1)
    )
    return f"{path_text(paths(tree, candidates, [node])[0], short=True)} → {' or '.join(sides)}"


def byline(screen: Screen) -> str:
    """Who is at the highest risk or, when presenting, what the last step has split."""
    cut = screen.cut
    if len(cut.nodes) == 1:
        return cut.stage.why_unsplit or "Drag the cut-line down to split the cohort."
    if screen.presenting:
        return _last_split(screen)
    none_found = screen.address.view.classes == "auto" and cut.classes == 1
    return "Cross-validation found no risk classes. " * none_found + _highest(screen)
