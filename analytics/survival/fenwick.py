"""Prefix sums that can be updated, for kernels. A tree for n positions has n + 1 slots."""

from analytics.arrays import Ints
from analytics.kernels import kernel_part


@kernel_part(forceinline=True)
def add(tree: Ints, position: int, amount: int) -> None:
    slot = position + 1
    while slot < len(tree):
        tree[slot] += amount
        slot += slot & -slot


@kernel_part(forceinline=True)
def below(tree: Ints, position: int) -> int:
    """The sum over all positions before `position`."""
    total, slot = 0, position + 0
    while slot > 0:
        total += tree[slot]
        slot -= slot & -slot
    return total
