"""The part of a tree that a view shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cartcli.errors import CartError
from cartcli.tree.nodes import Tree

OTHERWISE = "Unless shown, missing values and new levels follow the branch with more rows."


@dataclass(frozen=True)
class Scope:
    node: int = 0
    depth: int | None = None  # levels below `node`

    def nodes(self, tree: Tree, most_leaves: int | None = None) -> list[int]:
        """In preorder. With `most_leaves`, only the splits that gain most, best first."""
        if self.node >= len(tree):
            raise CartError(f"The tree has no node {self.node}; its ids run to {len(tree) - 1}.")
        nodes = tree.subtree(self.node, self.depth)
        if most_leaves is None or len(nodes) < 2 * most_leaves:
            return list(nodes.tolist())
        splits = np.fromiter(islice(self.splits(tree), most_leaves - 1), np.int32)
        return sorted([self.node, *(splits + 1).tolist(), *tree.right[splits].tolist()])

    def splits(self, tree: Tree) -> Iterator[int]:
        """Best first."""
        if self.depth is None:
            return tree.best_first(self.node)
        depth, limit = tree.depth.tolist(), int(tree.depth[self.node]) + self.depth
        return (node for node in tree.best_first(self.node) if depth[node] < limit)


def hidden_leaves(tree: Tree, nodes: list[int]) -> dict[int, int]:
    """The listed splits whose children are not listed, with the number of leaves below each."""
    listed = np.zeros(len(tree) + 1, bool)
    listed[nodes] = True
    cut = np.flatnonzero(listed[:-1] & ~listed[1:] & ~tree.is_leaf)
    return dict(zip(cut.tolist(), tree.leaves_below[cut].tolist(), strict=True))
