"""A fold's tree, and its error on the held-out rows at every level of pruning at once."""

import numpy as np

from cartcli.training.folds import Fold
from cartcli.tree import pruning, walks
from cartcli.tree.assembly import class_totals
from cartcli.tree.nodes import Floats, Ints, Tree
from cartcli.tree.sample import Problem
from cartcli.tree.shrinkage import shrink, shrunk_values


class FoldTree:
    def __init__(self, tree: Tree, problem: Problem, fold: Fold) -> None:
        self.tree, self.fold, self._problem = tree, fold, problem
        self.rows = np.flatnonzero(fold.held).astype(np.int32)
        self._leaves = tree.route(problem.columns, self.rows)
        self._collapse = pruning.collapse_alphas(tree)
        splits = np.flatnonzero(~tree.is_leaf)
        self._splits = splits[np.argsort(self._collapse[splits], kind="stable")]

    @property
    def weight(self) -> Floats:
        weight = self._problem.weight
        return np.ones(len(self.rows)) if weight is None else weight[self.rows]

    def leaf_counts(self, alphas: Floats) -> np.ndarray:
        return pruning.splits_kept(self._collapse[self._splits], alphas) + 1

    def errors(self, alphas: Floats, strength: float) -> Floats:
        """For each alpha, weighted sums of the squared error (or Brier score) and its square."""
        at_node = self._node_errors(shrunk_values(self.tree, strength))
        splits = self._splits[::-1]
        change = at_node[splits + 1] + at_node[self.tree.right[splits]] - at_node[splits]
        running = np.cumsum(np.concatenate([at_node[:1], change]), axis=0)
        return np.maximum(running[self.leaf_counts(alphas) - 1], 0)

    def finished(self, alpha: float, strength: float) -> tuple[Tree, Ints]:
        """The tree as it would be saved, and the leaf of each held-out row."""
        tree = shrink(pruning.prune(self.tree, alpha), strength, self._problem.criterion)
        return tree, tree.route(self._problem.columns, self.rows)

    def _node_errors(self, values: Floats) -> Floats:
        """The two sums over the held-out rows that pass each node, were it a leaf."""
        tree, target = self.tree, self._problem.target[self.rows]
        if not self._problem.classes:
            sums = np.zeros((len(tree), 2))
            walks.add_path_errors(
                tree.parent, values[:, 0], self._leaves, target, self.weight, sums
            )
            return sums
        totals = class_totals(tree, self._leaves, target, self.weight, self._problem.classes)
        walks.add_upward(tree.parent, totals)
        brier = 1 - 2 * values + (values * values).sum(axis=1, keepdims=True)
        totals *= brier
        return np.column_stack([totals.sum(axis=1), (totals * brier).sum(axis=1)])
