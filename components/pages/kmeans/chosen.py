"""The clusters that the URL names."""

from analytics.kmeans.model import Clustering, Solution
from analytics.studies.kmeans import read_kmeans
from components.server.address import Address


def chosen(address: Address) -> tuple[Clustering, Solution]:
    """A k out of range is clamped, as after a change of variables that leaves fewer."""
    found, k = read_kmeans(address.study).required(), address.get("k", int)
    return found, found.solution(None if k is None else min(max(k, 1), len(found.solutions)))
