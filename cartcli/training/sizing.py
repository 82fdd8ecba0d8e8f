"""Choose the leaf size, alpha and shrinkage from the folds' errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cartcli.training.validation import FoldTree
from cartcli.tree import pruning, thresholds
from cartcli.tree.nodes import Floats

# Round numbers, so that the options which rebuild the tree are easy to type.
ROUND_ALPHAS = np.array(
    [1.0]
    + [
        float(f"{digits}e-{power}")
        for power in range(1, 13)
        for digits in (8, 6, 5, 4, 3, 2.5, 2, 1.5, 1.2, 1)
    ]
    + [0.0]
)
SHRINK_STRENGTHS = (0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0)  # in rows
NEARLY_THE_SAME = 0.25  # standard errors


class Search(NamedTuple):
    folds: int
    leaf_sizes: tuple[int, ...]


class Choice(NamedTuple):
    size_index: int
    strength: float
    alpha: float


def automatic_search(rows: int) -> Search:
    """Larger tables need fewer folds for a steady estimate, and larger leaves."""
    if rows <= 20_000:
        return Search(10, (1, 2, 5, 10, 20))
    if rows <= 200_000:
        return Search(5, (2, 5, 20, 50))
    return Search(1, (5, 30))


def step_alphas(path: pruning.Path) -> Floats:
    """A short alpha near the geometric middle of each step, as rpart takes it; 1 for the root."""
    low, high = path.alpha[1:], path.alpha[:-1]
    reach = np.sqrt(low * high) - low
    return np.append(1.0, thresholds.between(low, low + 2 * reach))


@dataclass
class Grid:
    """Held-out errors, indexed by fold, leaf size, shrinkage and alpha."""

    strengths: Sequence[float]
    alphas: Floats
    total: Floats
    squares: Floats
    leaves: Floats
    weight: Floats  # per fold
    weight_squares: Floats

    @classmethod
    def measure(
        cls, trees: Sequence[Sequence[FoldTree]], strengths: Sequence[float], alphas: Floats
    ) -> "Grid":
        by_fold = list(zip(*trees, strict=True))
        errors = np.array(
            [[[tree.errors(alphas, s) for s in strengths] for tree in fold] for fold in by_fold]
        )
        leaves = np.array([[[tree.leaf_counts(alphas)] for tree in fold] for fold in by_fold])
        weights = [tree.weight for tree in trees[0]]
        return cls(
            strengths, alphas, errors[..., 0, :], errors[..., 1, :], leaves,
            np.array([weight.sum() for weight in weights]),
            np.array([(weight * weight).sum() for weight in weights]),
        )  # fmt: skip

    def error(self, without: int | None = None) -> tuple[Floats, Floats]:
        """The mean error and its standard error, over all folds or all but one."""
        used = np.arange(len(self.weight)) != without
        weight = self.weight[used].sum()
        mean = self.total[used].sum(axis=0) / weight
        variance = np.maximum(self.squares[used].sum(axis=0) / weight - mean * mean, 0)
        return mean, np.sqrt(variance * self.weight_squares[used].sum()) / weight

    def choose(self, tolerance: float, without: int | None = None) -> Choice:
        """The smallest tree whose error is within `tolerance` standard errors of the lowest."""
        error, standard_error = (array.ravel() for array in self.error(without))
        best = error.argmin()
        near = np.flatnonzero(error <= error[best] * (1 + 1e-9) + tolerance * standard_error[best])
        leaves = np.broadcast_to(self.leaves.sum(axis=0), self.total.shape[1:]).ravel()
        chosen = near[np.lexsort((error[near], leaves[near]))[0]]
        size, strength, alpha = np.unravel_index(chosen, self.total.shape[1:])
        return Choice(int(size), self.strengths[strength], float(self.alphas[alpha]))
