"""Grow the tree of the size that the options give, or that cross-validation picks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cartcli.errors import CartError, counted, note
from cartcli.options import FOLDS, TrainOptions
from cartcli.record import PruningStep, Scores
from cartcli.training import sizing
from cartcli.training.folds import Fold, make_folds
from cartcli.training.scores import Tally, scores
from cartcli.training.sizing import Choice, Grid
from cartcli.training.trainer import Trainer
from cartcli.training.validation import FoldTree
from cartcli.tree import pruning
from cartcli.tree.assembly import Grown

_STANDARD_ERRORS = {"min": 0.0, "1se": 1.0}
_CURVE_STEPS = 60


@dataclass
class Selection:
    grown: Grown  # pruned, not yet shrunk
    strength: float
    size: dict[str, bool | int | float]
    chosen: bool
    validation: str | None
    cv: Scores | None
    pruning: list[PruningStep]


def select(trainer: Trainer, options: TrainOptions) -> Selection:
    automatic, rule = options.size_is_automatic, _STANDARD_ERRORS.get(options.prune or "")
    choosing = automatic or rule is not None or options.shrink == "auto"
    search = sizing.automatic_search(len(trainer.problem))
    leaf_sizes = search.leaf_sizes if automatic else (options.min_leaf or 1,)
    folds = _folds(trainer, options, search.folds if automatic else FOLDS if choosing else 0)
    trainer.trees_planned = len(folds) * len(leaf_sizes) + 1
    trees = trainer.grow_folds(folds, leaf_sizes)

    # Only the automatic search has to wait for its leaf size before it grows the whole tree.
    whole = None if automatic else trainer.grow_all(leaf_sizes[0])
    choice = Choice(0, 0.0 if options.shrink == "auto" else options.shrink, options.alpha or 0.0)
    cv = None
    if folds:
        alphas = sizing.ROUND_ALPHAS if automatic else np.array([choice.alpha])
        if whole and rule is not None:
            alphas = sizing.step_alphas(pruning.path(whole.tree))
        strengths = _strengths(trainer) if options.shrink == "auto" else [choice.strength]
        grid = Grid.measure(trees, strengths, alphas)
        tolerance = sizing.NEARLY_THE_SAME if automatic else rule or 0.0
        choice = grid.choose(tolerance)
        cv = _cv_scores(trainer, trees, [choice] * len(folds))
    min_leaf = leaf_sizes[choice.size_index]
    whole = whole or trainer.grow_all(min_leaf)
    grown = whole.pruned(choice.alpha) if choice.alpha else whole

    size = {
        "min_leaf": min_leaf,
        "max_depth": options.max_depth,
        "max_leaves": options.max_leaves,
        "lookahead": options.lookahead or None,
        "alpha": float(choice.alpha) if choice.alpha or automatic or rule is not None else None,
        "shrink": float(choice.strength) or None,
    }
    return Selection(
        grown,
        choice.strength,
        {name: value for name, value in size.items() if value is not None},
        choosing and bool(folds),
        _describe(folds, options),
        cv,
        _curve(whole, grown, trees[choice.size_index] if folds else [], choice.strength),
    )


def _folds(trainer: Trainer, options: TrainOptions, default: int) -> list[Fold]:
    rows = len(trainer.problem)
    if options.folds and options.folds > rows:
        raise CartError(
            f"{counted(rows, 'row')} cannot fill {options.folds:,} folds.", "Give fewer --folds."
        )
    count = options.folds or min(default, rows)
    if count and rows == 1:
        note("One row is too few for cross-validation.")
    return make_folds(trainer.data, count, options.seed) if count and rows > 1 else []


def _strengths(trainer: Trainer) -> list[float]:
    weight = trainer.problem.weight
    row_weight = 1.0 if weight is None else float(weight.mean())
    return [float(f"{strength * row_weight:.2g}") for strength in sizing.SHRINK_STRENGTHS]


def _cv_scores(
    trainer: Trainer, trees: Sequence[Sequence[FoldTree]], choices: Sequence[Choice]
) -> Scores:
    data, tallies = trainer.data, []
    for fold, choice in enumerate(choices):
        fold_tree = trees[choice.size_index][fold]
        tree, leaves = fold_tree.finished(choice.alpha, choice.strength)
        weight = None if data.weight is None else data.weight[fold_tree.rows]
        tally = Tally(tree, trainer.prior(fold_tree.fold.train))
        tallies.append(tally.add(leaves, data.target[fold_tree.rows], weight))
    return scores(tallies)


def _describe(folds: Sequence[Fold], options: TrainOptions) -> str | None:
    in_time = " in time order" if options.time else ""
    if len(folds) > 1:
        return f"{len(folds)}-fold cross-validation{in_time}"
    return f"validation on {folds[0].held.mean():.0%} of the rows{in_time}" if folds else None


def _curve(
    whole: Grown, chosen: Grown, trees: Sequence[FoldTree], strength: float
) -> list[PruningStep]:
    """The pruning path, thinned where it is long, with the chosen tree's step among it."""
    path = pruning.path(whole.tree)
    count = len(path.alpha)
    steps = np.arange(count)
    if count > _CURVE_STEPS:
        spread = np.rint(np.geomspace(1, count, _CURVE_STEPS)).astype(int) - 1
        own = min(int(np.searchsorted(path.leaves, chosen.tree.leaf_count)), count - 1)
        steps = np.unique([*range(10), *spread, own])
    columns = [path.leaves[steps], path.alpha[steps], path.loss[steps] / (path.loss[0] or 1)]
    if trees:
        alphas = sizing.step_alphas(path)[steps]
        error, standard_error = (
            a.ravel() for a in Grid.measure([trees], [strength], alphas).error()
        )
        columns += [error / (error[0] or 1), standard_error / (error[0] or 1)]
    return [PruningStep(*step) for step in zip(*(c.tolist() for c in columns), strict=True)]
