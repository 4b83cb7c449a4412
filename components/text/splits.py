"""What a reader must be told of a hierarchy that somebody has steered."""

from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import last_step
from analytics.wording import counted, listed


def steered_note(cut: Cut) -> str:
    """Empty for a fitted hierarchy."""
    hierarchy, tree = cut.hierarchy, cut.hierarchy.tree
    if not hierarchy.steered:
        return ""
    nodes = hierarchy.steered.nodes
    splits = (last_step(tree, cut.stage.candidates, tree.child[n] + 1).short for n in nodes)
    return (
        f'"{hierarchy.name}" is exploratory: it has {counted(len(nodes), "split")} chosen by hand '
        f"({listed(splits)}), and was grown anew below. Cross-validation has not checked it."
    )
