"""The page's answer in a sentence."""

from analytics.hierarchy.paths import last_step, path_text, paths
from analytics.wording import counted
from components.pages.hierarchy.screen import Screen
from components.text.numbers import percent, risk_text
from components.text.risks import ranks_usefully, risk_phrase


def headline(screen: Screen) -> str:
    cut = screen.address.cut
    risks = screen.predicted[cut.nodes]
    risk = risk_phrase(cut)
    if len(risks) == 1:
        return f"With everyone in one cluster, the predicted {risk} is {percent(risks[0])}"
    if not ranks_usefully(cut, screen.concordance):
        return f"These {len(risks):,} clusters are not shown to rank the {risk} usefully"
    return (
        f"Across {len(risks):,} clusters, the predicted {risk} runs from "
        f"{percent(risks.min())} to {percent(risks.max())}"
    )


def byline(screen: Screen) -> str:
    """Who is at the highest risk or, when presenting, what the last step has split."""
    stage, cut = screen.address.hierarchies, screen.address.cut
    hierarchy, tree = cut.hierarchy, cut.hierarchy.tree
    if len(cut.nodes) == 1:
        return stage.why_unsplit or "Drag the cut-line down to split the cohort."
    newest = int(cut.nodes.max())
    node = int(tree.parent[newest] if screen.presenting else cut.nodes[0])
    path = path_text(paths(tree, stage.candidates, [node])[0], short=True)
    if not screen.presenting:
        held_out = screen.clusters[0].held_out
        check = f", held-out risk {risk_text(held_out.risk)}" if held_out else ""
        return f"Highest: {counted(int(hierarchy.sizes[node]), 'patient')}{check} · {path}"
    risks = screen.predicted
    sides = (
        f"{last_step(tree, stage.candidates, child).short}, {percent(risks[child])}"
        for child in (tree.child[node], tree.child[node] + 1)
    )
    return f"{path}  →  {'  or  '.join(sides)}"
