# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# cython: infer_types=True
"""Split search, partition and subtree growth: everything that runs together without the GIL.

A node owns the *slots* `start:end`. `row`, `target` and `weight` are indexed by slot, and a split
renumbers its slots so that each child's are adjacent, which keeps small nodes in the cache.

`order[column, start:end]` lists the node's slots by ascending value, missing values last. An
*entry* there is `slot * 4`, plus 2 if the value is missing, plus 1 if it differs from the value
before. That is all that the search needs: it never sees a feature's values.

A split is a column, a *cut* (the position in that order where the right child begins) and whether
the missing values, which lie beyond every cut, go left nonetheless.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython import bint, double
from cython.cimports.libc.math import log2

COMPILED = cython.compiled
TIE = 1e-12  # gains closer than this share of the node's loss are equal
ROUNDING = 2.0**-52  # the most that one addition can be off by, relatively
CRITERIA = ("rss", "gini", "entropy", "errors")
NODE_FIELDS = (
    "start", "end", "depth", "weight", "mean", "loss", "column", "low_row", "high_row", "missing",
)  # fmt: skip

RSS = cython.declare(cython.int, 0)
GINI = cython.declare(cython.int, 1)
ENTROPY = cython.declare(cython.int, 2)
ERRORS = cython.declare(cython.int, 3)
SUBSET_LEVELS = cython.declare(cython.int, 10)  # up to here, every subset of levels is tried
TIE_SHARE = cython.declare(double, TIE)
EPSILON = cython.declare(double, ROUNDING)
POWER_STEPS = cython.declare(cython.int, 6)


@cython.final
@cython.cclass
class Grower:
    """One thread's view of a Sample, with that thread's scratch space."""

    # Shared between threads, which work on different nodes or different columns.
    order: cython.int[:, ::1]
    row: cython.int[::1]
    target: double[::1]
    weight: double[::1]
    residual: double[::1]  # weight * (target - the node's mean)
    label: cython.int[::1]  # the class, numbered among those present in the node
    new_slot: cython.int[::1]
    level_counts: cython.int[::1]  # per column; 0 for a number
    count_terms: double[::1]  # c * log2(c) for whole c

    columns: Index
    spare: Index  # this thread's own line of `order`
    weighted: bint
    criterion: cython.int
    min_leaf: Index
    level_cost: double

    # The node in focus.
    start: Index
    end: Index
    node_weight: double
    mean: double
    loss: double
    tie: double  # gains closer than this are equal
    classes: Index
    class_weight: double[::1]
    class_code: cython.int[::1]
    class_label: cython.int[::1]

    # The best split so far.
    gain: double
    column: Index
    cut: Index
    missing_left: bint

    # Scratch for one scan or one category.
    scan_cut: Index
    handicap: double  # taken off the gain of the column in hand
    left: double[::1]
    left_terms: double
    right_terms: double
    direction: double[:, ::1]
    level_start: cython.int[::1]
    level_score: double[::1]
    level_rank: cython.int[:, ::1]
    level_classes: double[:, ::1]

    # Output: nodes as NODE_FIELDS; and (first slot of the right child, a row) for each level that
    # a category split sends to its smaller child.
    nodes: double[:, ::1]
    node_count: Index
    members: cython.int[:, ::1]
    member_count: Index
    pending: cython.int[:, ::1]

    def __init__(
        self, sample: Any, thread: int = 0, min_leaf: int = 1, level_cost: float = 0.0
    ) -> None:
        problem = sample.problem
        self.order, self.row = sample.order, sample.row
        self.target, self.weight = sample.target, sample.weight
        self.residual, self.label, self.new_slot = sample.residual, sample.label, sample.new_slot
        self.level_counts, self.count_terms = problem.level_counts, problem.count_terms
        self.columns = len(problem.columns)
        self.spare = self.columns + thread
        self.weighted = problem.weight is not None
        self.criterion = CRITERIA.index(problem.criterion)
        self.min_leaf = min_leaf
        self.level_cost = level_cost
        self.classes = self.column = self.cut = self.scan_cut = 0
        self.mean, self.handicap, self.missing_left = 0.0, 0.0, False
        classes = max(problem.classes, 1)
        self.class_weight, self.left = np.zeros(classes), np.zeros(classes)
        self.class_code = np.zeros(classes, np.int32)
        self.class_label = np.full(classes, -1, np.int32)
        self.direction = np.zeros((2, classes))
        self.level_classes = np.zeros((SUBSET_LEVELS, classes))
        levels = int(problem.level_counts.max(initial=0)) + 2
        self.level_start, self.level_score = np.zeros(levels, np.int32), np.zeros(levels)
        self.level_rank = np.zeros((2, levels), np.int32)

    # ---- Calls from Python

    def look_at(self, start: Index, end: Index) -> bool:
        """Put a node in focus, and say whether it may be split."""
        with cython.nogil:
            self.focus(start, end)
        return self.may_split()

    def search_columns(
        self, leader: Grower, first: Index, step: Index, found: double[:, ::1]
    ) -> None:
        """Write each column's best (gain, cut, missing left) in the node that `leader` looks at."""
        self.start, self.end, self.classes = leader.start, leader.end, leader.classes
        self.node_weight, self.loss, self.tie = leader.node_weight, leader.loss, leader.tie
        with cython.nogil:
            for label in range(self.classes):
                self.class_weight[label] = leader.class_weight[label]
                self.class_code[label] = leader.class_code[label]
            column: Index = first
            while column < self.columns:
                self.gain = -1.0
                self.search_column(column)
                found[column, 0], found[column, 1] = self.gain, self.cut
                found[column, 2] = self.missing_left
                column += step

    def best_of(self, found: double[:, ::1]) -> tuple[float, int, int, bool] | None:
        """The (gain, column, cut, missing left) that wins among the results of search_columns."""
        self.gain, self.handicap = -1.0, 0.0
        for column in range(self.columns):
            if found[column, 0] >= 0 and found[column, 0] > self.bar():
                self.gain, self.column = found[column, 0], column
        if self.gain < 0:
            return None
        return self.gain, self.column, int(found[self.column, 1]), bool(found[self.column, 2])

    def split_node(self, start: Index, end: Index, depth: Index, split: Any) -> int:
        """Record a Split and move its rows; move_columns must follow. Gives the middle slot."""
        self.column, self.cut, self.missing_left = split.column, split.cut, split.missing_left
        self.reserve(1, int(self.level_counts[self.column]))
        criterion: cython.int = self.criterion
        by_errors: bint = split.by_errors and criterion != RSS
        with cython.nogil:
            self.focus(start, end)
            self.record_node(depth)
            if by_errors:  # a category's cut counts along the order that its search made
                self.criterion = ERRORS
                self.focus(start, end)
            middle: Index = self.record_split()
        self.criterion = criterion
        return middle

    def move_rows(self, start: Index, end: Index) -> None:
        """Send each slot's row, target and weight to `new_slot`."""
        with cython.nogil:
            self.permute(start, end)

    def move_columns(
        self, start: Index, middle: Index, end: Index, first: Index, step: Index
    ) -> None:
        """Bring every `step`th column into line with `new_slot`."""
        with cython.nogil:
            self.partition(self, start, middle, end, first, step)

    def grow_subtree(self, start: Index, end: Index, depth: Index, max_depth: Index) -> None:
        """Grow and record a whole subtree, depth first."""
        size, levels = end - start, max_depth - depth
        leaves = max(1, min(size // self.min_leaf, 2 ** min(levels, 30)))
        # A row lies in the smaller child at most log2(size) times.
        self.reserve(int(2 * leaves), int(min(size * log2(size), leaves * len(self.level_score))))
        self.pending = np.empty((levels + 2, 3), np.int32)
        with cython.nogil:
            waiting: Index = self.push(0, start, end, depth)
            while waiting:
                waiting -= 1
                start, end = self.pending[waiting, 0], self.pending[waiting, 1]
                depth = self.pending[waiting, 2]
                self.focus(start, end)
                self.record_node(depth)
                if depth == max_depth or not self.search():
                    continue
                middle: Index = self.record_split()
                if depth + 1 < max_depth and max(middle - start, end - middle) >= 2 * self.min_leaf:
                    self.partition(self, start, middle, end, 0, 1)
                waiting = self.push(waiting, middle, end, depth + 1)
                waiting = self.push(waiting, start, middle, depth + 1)

    def valid_cuts(self, column: Index, missing_left: bint) -> Any:
        """The cuts that the node in focus allows along a column."""
        line: Index = self.line_for(column)
        carried: Index = self.count_missing(column) if missing_left and line == column else 0
        cuts = np.empty(0 if missing_left and not carried else self.end - self.start, np.int32)
        found: cython.int[::1] = cuts
        count: Index = 0
        if line >= 0 and len(cuts):
            for cut in range(self.first_cut(carried), self.last_cut(carried) + 1):
                found[count] = cut
                count += self.order[line, cut] & 1
        return cuts[:count]

    def best_stump(self, start: Index, end: Index) -> tuple[float, Any]:
        """A node's least RSS or wrong labels after one split, and that split if it helps."""
        with cython.nogil:
            error: double = self.greedy_error(start, end, 1)
        helps = self.gain > self.tie
        return error, (self.gain, self.column, self.cut, self.missing_left) if helps else None

    def try_split(self, source: Grower, split: Any, levels: Index) -> tuple[int, float, float]:
        """Copy the node that `source` looks at and split it.

        Gives the middle slot, and each child's RSS or wrong labels after `levels` greedy levels.
        """
        start, end = source.start, source.end
        column: Index = split.column
        self.column, self.cut, self.missing_left = column, split.cut, split.missing_left
        with cython.nogil:
            for slot in range(start, end):
                self.order[column, slot] = source.order[column, slot]
                self.target[slot] = source.target[slot]
                if self.weighted:
                    self.weight[slot] = source.weight[slot]
            self.start, self.end = start, end
            if self.level_counts[column]:
                self.focus(start, end)
            middle: Index = self.divide(source)
            left: double = self.greedy_error(start, middle, levels)
            right: double = self.greedy_error(middle, end, levels)
        return middle, left, right

    def output(self) -> tuple[Any, Any]:
        """The nodes and members that the last split_node or grow_subtree recorded."""
        return np.array(self.nodes[: self.node_count]), np.array(self.members[: self.member_count])

    def reserve(self, nodes: int, members: int) -> None:
        self.nodes, self.node_count = np.empty((nodes, len(NODE_FIELDS))), 0
        self.members, self.member_count = np.empty((members + 1, 2), np.int32), 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def push(self, waiting: Index, start: Index, end: Index, depth: Index) -> Index:
        self.pending[waiting, 0], self.pending[waiting, 1] = start, end
        self.pending[waiting, 2] = depth
        return waiting + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def greedy_error(self, start: Index, end: Index, levels: Index) -> double:
        """Recurses at most six deep. The last level counts wrong labels, and is never moved."""
        if levels > 1:
            self.focus(start, end)
            if self.search():
                middle: Index = self.divide(self)
                left: double = self.greedy_error(start, middle, levels - 1)
                return left + self.greedy_error(middle, end, levels - 1)
        if not levels:
            return 0.0
        criterion: cython.int = self.criterion
        self.criterion = RSS if criterion == RSS else ERRORS
        self.focus(start, end)
        error: double = self.loss - self.gain if self.search() else self.loss
        self.criterion = criterion
        return error

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def divide(self, source: Grower) -> Index:
        middle: Index = self.renumber(self.line_for(self.column))
        self.permute(self.start, self.end)
        self.partition(source, self.start, middle, self.end, 0, 1)
        return middle

    # ---- Measuring a node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def weight_of(self, slot: Index) -> double:
        return self.weight[slot] if self.weighted else 1.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def may_split(self) -> bint:
        return self.loss > 0 and self.end - self.start >= 2 * self.min_leaf

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def focus(self, start: Index, end: Index) -> cython.void:
        self.start, self.end = start, end
        if self.criterion == RSS:
            self.measure_numbers()
        else:
            self.measure_classes()
        # In a large or nearly pure node, rounding can exceed the tolerance and would break ties.
        self.tie = self.loss * max(TIE_SHARE, (end - start) * EPSILON)
        if self.criterion != RSS:
            scale: double = 1 + abs(log2(self.node_weight)) if self.criterion == ENTROPY else 1.0
            self.tie = max(self.tie, 8 * EPSILON * self.node_weight * scale)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def measure_numbers(self) -> cython.void:
        # Counting from one of the node's own values keeps a large offset out of the sums, and
        # gives a constant node exactly that value and no loss.
        origin: double = self.target[self.start]
        total: double = 0.0
        shift: double = 0.0
        loss: double = 0.0
        for slot in range(self.start, self.end):
            total += self.weight_of(slot)
            shift += self.weight_of(slot) * (self.target[slot] - origin)
        shift /= total
        for slot in range(self.start, self.end):
            error: double = self.target[slot] - origin - shift
            self.residual[slot] = self.weight_of(slot) * error
            loss += self.residual[slot] * error
        self.node_weight, self.mean, self.loss = total, origin + shift, loss

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def measure_classes(self) -> cython.void:
        classes: Index = 0
        total: double = 0.0
        for slot in range(self.start, self.end):
            code: Index = cython.cast(Index, self.target[slot])
            if self.class_label[code] < 0:
                self.class_label[code], self.class_code[classes] = classes, code
                self.class_weight[classes] = 0.0
                classes += 1
            self.label[slot] = self.class_label[code]
            self.class_weight[self.label[slot]] += self.weight_of(slot)
        terms: double = 0.0
        for label in range(classes):
            self.class_label[self.class_code[label]] = -1
            total += self.class_weight[label]
            terms = self.add_term(terms, self.class_weight[label])
        self.classes, self.node_weight = classes, total
        self.loss = self.side_loss(total, terms) if classes > 1 else 0.0
        if classes == 2:  # two classes are a regression on 0 and 1
            later: cython.int = 1 if self.class_code[1] > self.class_code[0] else 0
            share: double = self.class_weight[later] / total
            if self.criterion == ERRORS:
                share = 0.5
            for slot in range(self.start, self.end):
                is_later: cython.int = 1 if self.label[slot] == later else 0
                self.residual[slot] = self.weight_of(slot) * (is_later - share)

    # Each class criterion is side_loss(the side's weight, its classes' terms put together).

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def term(self, weight: double) -> double:
        if self.criterion == GINI:
            return weight * weight
        if not self.weighted:
            return self.count_terms[cython.cast(Index, weight)]
        return weight * log2(weight) if weight > 0 else 0.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def add_term(self, terms: double, weight: double) -> double:
        return max(terms, weight) if self.criterion == ERRORS else terms + self.term(weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def side_loss(self, weight: double, terms: double) -> double:
        if self.criterion == ERRORS:
            return weight - terms
        if self.criterion == ENTROPY:
            return self.term(weight) - terms
        return weight - terms / weight if weight > 0 else 0.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def class_gain(self, left_weight: double) -> double:
        """The gain of sending the class weights in `left` left, worked out afresh."""
        left_terms: double = 0.0
        right_terms: double = 0.0
        for label in range(self.classes):
            left_terms = self.add_term(left_terms, self.left[label])
            right_terms = self.add_term(right_terms, self.class_weight[label] - self.left[label])
        self.left_terms, self.right_terms = left_terms, right_terms
        right_loss: double = self.side_loss(self.node_weight - left_weight, right_terms)
        return max(self.loss - (self.side_loss(left_weight, left_terms) + right_loss), 0.0)

    # ---- Searching

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(self) -> bint:
        """Find the best split of the node in focus, if it has one."""
        self.gain = -1.0
        if self.may_split():
            for column in range(self.columns):
                self.search_column(column)
        return self.gain >= 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bar(self) -> double:
        """The gain that a split must exceed to replace the best so far."""
        if self.gain >= 0:
            return self.gain + self.handicap + self.tie
        return self.handicap if self.handicap else -self.loss

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_column(self, column: Index) -> cython.void:
        line: Index = self.line_for(column)
        if line < 0:
            return
        gain: double = self.scan(line, 0)
        cut: Index = self.scan_cut
        missing_left: bint = False
        missing: Index = self.count_missing(column) if line == column else 0
        if missing:
            other: double = self.scan(line, missing)
            wins_tie: bint = other >= gain - self.tie and self.scan_cut <= cut
            if other >= 0 and (gain < 0 or other > gain + self.tie or wins_tie):
                gain, cut, missing_left = other, self.scan_cut, True
        if gain >= 0:
            self.gain = max(gain - self.handicap, 0.0)
            self.column, self.cut, self.missing_left = column, cut, missing_left

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_missing(self, column: Index) -> Index:
        at: Index = self.end
        while at > self.start and self.order[column, at - 1] & 2:
            at -= 1
        return self.end - at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def first_cut(self, carried: Index) -> Index:
        return self.start + max(1, self.min_leaf - carried)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def last_cut(self, carried: Index) -> Index:
        return self.end - carried - self.min_leaf

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan(self, line: Index, carried: Index) -> double:
        """The best gain above the bar along a line of `order`, or -1; its cut is in `scan_cut`.

        The line's last `carried` entries count as left of every cut.
        """
        first, last = self.first_cut(carried), self.last_cut(carried)
        if first > last:
            return -1.0
        if self.criterion == RSS or (self.criterion == GINI and self.classes == 2):
            return self.scan_residuals(line, carried, first, last)
        if self.criterion == ERRORS and self.classes == 2:
            return self.scan_two_labels(line, carried, first, last)
        return self.scan_classes(line, carried, first, last)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def slot_before(self, line: Index, at: Index) -> Index:
        """The slot at a position that may lie before the start, counting round from the end."""
        return self.order[line, at if at >= self.start else at + self.end - self.start] >> 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_residuals(self, line: Index, carried: Index, first: Index, last: Index) -> double:
        # Residuals sum to zero, so gain = scale * left sum^2 / (left weight * right weight).
        total: double = self.node_weight
        scale: double = total if self.criterion == RSS else 2 * total
        bar: double = self.bar() / scale
        tie: double = self.tie / scale
        best: double = -1.0
        left_sum: double = 0.0
        left_weight: double = 0.0
        for at in range(self.start - carried, first - 1):
            slot: Index = self.slot_before(line, at)
            left_sum += self.residual[slot]
            left_weight += self.weight_of(slot)
        for cut in range(first, last + 1):
            slot = self.order[line, cut - 1] >> 2
            left_sum += self.residual[slot]
            left_weight += self.weight_of(slot)
            product: double = left_weight * (total - left_weight)
            if left_sum * left_sum > bar * product and self.order[line, cut] & 1 and product > 0:
                best = left_sum * left_sum / product
                bar, self.scan_cut = best + tie, cut
        return best * scale if best >= 0 else -1.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_two_labels(self, line: Index, carried: Index, first: Index, last: Index) -> double:
        # Residuals are half a weight, signed by class. A side gets wrong half its weight less the
        # size of their sum, so gain = |left sum| + |right sum| - |whole sum|.
        whole: double = (self.class_weight[1] - self.class_weight[0]) / 2
        if self.class_code[1] < self.class_code[0]:
            whole = -whole
        bar: double = self.bar()
        best: double = -1.0
        left_sum: double = 0.0
        for at in range(self.start - carried, first - 1):
            left_sum += self.residual[self.slot_before(line, at)]
        for cut in range(first, last + 1):
            left_sum += self.residual[self.order[line, cut - 1] >> 2]
            gain: double = abs(left_sum) + abs(whole - left_sum) - abs(whole)
            if gain > bar and self.order[line, cut] & 1:
                best = max(gain, 0.0)
                bar, self.scan_cut = best + self.tie, cut
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_classes(self, line: Index, carried: Index, first: Index, last: Index) -> double:
        # Running terms drift (for errors, the right one is only a bound), so they merely
        # nominate a cut; class_gain decides.
        bar: double = self.bar()
        best: double = -1.0
        left_weight: double = 0.0
        for label in range(self.classes):
            self.left[label] = 0.0
        for at in range(self.start - carried, first - 1):
            slot: Index = self.slot_before(line, at)
            self.left[self.label[slot]] += self.weight_of(slot)
            left_weight += self.weight_of(slot)
        self.class_gain(left_weight)
        left_terms, right_terms = self.left_terms, self.right_terms
        for cut in range(first, last + 1):
            slot = self.order[line, cut - 1] >> 2
            label = self.label[slot]
            before: double = self.left[label]
            after: double = before + self.weight_of(slot)
            self.left[label] = after
            left_weight += self.weight_of(slot)
            if self.criterion == ERRORS:
                left_terms = max(left_terms, after)
            else:
                whole: double = self.class_weight[label]
                left_terms += self.term(after) - self.term(before)
                right_terms += self.term(whole - after) - self.term(whole - before)
            if not self.order[line, cut] & 1:
                continue
            right_loss: double = self.side_loss(self.node_weight - left_weight, right_terms)
            if self.side_loss(left_weight, left_terms) + right_loss < self.loss - bar:
                gain: double = self.class_gain(left_weight)
                left_terms, right_terms = self.left_terms, self.right_terms
                if gain > bar:
                    best, bar, self.scan_cut = gain, gain + self.tie, cut
        return best

    # ---- Categories: put the levels in a row, then cut that row like a number

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def line_for(self, column: Index) -> Index:
        """The line of `order` along which a column is cut, or -1 if there is nothing to cut."""
        self.handicap = 0.0
        if not self.level_counts[column]:
            return column
        levels: Index = 1
        self.level_start[0] = self.start
        for at in range(self.start + 1, self.end):
            self.level_start[levels] = at
            levels += self.order[column, at] & 1
        self.level_start[levels] = self.end
        if levels < 2:
            return -1
        # By chance alone, each further level adds about one row's loss to the best gain.
        self.handicap = self.level_cost * (levels - 2) * self.loss / (self.end - self.start)
        if self.class_weight.shape[0] > 2 and levels <= SUBSET_LEVELS:
            self.score_by_subset(column, levels)
        elif self.criterion == RSS or self.classes <= 2:
            self.score_by_mean(column, levels)
        else:
            self.score_by_component(column, levels)
        ranked: Index = self.rank_levels(levels)
        to: Index = self.start
        for rank in range(levels):
            level: Index = self.level_rank[ranked, rank]
            first: Index = to
            for at in range(self.level_start[level], self.level_start[level + 1]):
                self.order[self.spare, to] = self.order[column, at]
                to += 1
            self.order[self.spare, first] |= 1
        return self.spare

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_by_mean(self, column: Index, levels: Index) -> cython.void:
        for level in range(levels):
            residual: double = 0.0
            weight: double = 0.0
            for at in range(self.level_start[level], self.level_start[level + 1]):
                residual += self.residual[self.order[column, at] >> 2]
                weight += self.weight_of(self.order[column, at] >> 2)
            self.level_score[level] = residual / weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_by_subset(self, column: Index, levels: Index) -> cython.void:
        """Score 0 for the levels in the best subset and 1 for the rest."""
        for level in range(levels):
            for label in range(self.classes):
                self.level_classes[level, label] = 0.0
                self.left[label] = 0.0
            for at in range(self.level_start[level], self.level_start[level + 1]):
                slot: Index = self.order[column, at] >> 2
                self.level_classes[level, self.label[slot]] += self.weight_of(slot)
        subset: Index = 0
        best: Index = 0
        rows: Index = 0
        weight: double = 0.0
        bar: double = -1.0
        subsets: Index = 1 << (levels - 1)
        for step in range(1, subsets):  # in Gray-code order, one level changes sides each step
            level = 0
            while not (step >> level) & 1:
                level += 1
            subset ^= 1 << level
            sign: Index = 1 if (subset >> level) & 1 else -1
            rows += sign * (self.level_start[level + 1] - self.level_start[level])
            for label in range(self.classes):
                self.left[label] += sign * self.level_classes[level, label]
                weight += sign * self.level_classes[level, label]
            if self.min_leaf <= rows <= self.end - self.start - self.min_leaf:
                gain: double = self.class_gain(weight)
                if gain > bar:
                    best, bar = subset, gain + self.tie
        for level in range(levels):
            self.level_score[level] = 1 - ((best >> level) & 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_by_component(self, column: Index, levels: Index) -> cython.void:
        """Score each level on the first principal component of the levels' class shares."""
        for label in range(self.classes):
            share: double = self.class_weight[label] / self.node_weight
            self.direction[1, label] = share + 0.1 / (1 + self.class_code[label])
        for _ in range(POWER_STEPS):
            centre: double = 0.0
            for label in range(self.classes):
                self.direction[0, label], self.direction[1, label] = self.direction[1, label], 0.0
                centre += self.direction[0, label] * self.class_weight[label] / self.node_weight
            for level in range(levels):
                score: double = 0.0
                weight: double = 0.0
                for at in range(self.level_start[level], self.level_start[level + 1]):
                    slot: Index = self.order[column, at] >> 2
                    score += self.weight_of(slot) * self.direction[0, self.label[slot]]
                    weight += self.weight_of(slot)
                self.level_score[level] = score / weight - centre
                score = self.level_score[level] / self.node_weight
                for at in range(self.level_start[level], self.level_start[level + 1]):
                    slot = self.order[column, at] >> 2
                    self.direction[1, self.label[slot]] += self.weight_of(slot) * score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_levels(self, levels: Index) -> Index:
        """Merge-sort the levels by score. Gives the line of `level_rank` that holds the result."""
        for level in range(levels):
            self.level_rank[0, level] = level
        source: Index = 0
        run: Index = 1
        while run < levels:
            low: Index = 0
            while low < levels:
                middle: Index = min(low + run, levels)
                high: Index = min(middle + run, levels)
                a: Index = low
                b: Index = middle
                for to in range(low, high):
                    take_b: Index = a == middle
                    if a < middle and b < high:
                        score_a: double = self.level_score[self.level_rank[source, a]]
                        take_b = self.level_score[self.level_rank[source, b]] < score_a
                    self.level_rank[1 - source, to] = self.level_rank[source, a + take_b * (b - a)]
                    a, b = a + 1 - take_b, b + take_b
                low = high
            source, run = 1 - source, 2 * run
        return source

    # ---- Applying a split

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def record_node(self, depth: Index) -> cython.void:
        """Write NODE_FIELDS as for a leaf."""
        node: Index = self.node_count
        self.nodes[node, 0], self.nodes[node, 1], self.nodes[node, 2] = self.start, self.end, depth
        self.nodes[node, 3], self.nodes[node, 4] = self.node_weight, self.mean
        self.nodes[node, 5], self.nodes[node, 6] = self.loss, -1
        self.nodes[node, 7] = self.nodes[node, 8] = self.nodes[node, 9] = 0
        self.node_count += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def record_split(self) -> Index:
        """Fill in the last node's column, low_row, high_row and missing, and move its rows."""
        line: Index = self.line_for(self.column)
        middle: Index = self.renumber(line)
        node: Index = self.node_count - 1
        self.nodes[node, 6] = self.column
        self.nodes[node, 7] = self.row[self.order[line, self.cut - 1] >> 2]
        self.nodes[node, 8] = self.row[self.order[line, self.cut] >> 2]
        last: Index = self.order[self.column, self.end - 1]
        if last & 2:  # -1 for left, 1 for right; it stays 0 where no value is missing
            self.nodes[node, 9] = -1 if self.new_slot[last >> 2] < middle else 1
        if line == self.spare:
            left_smaller: bint = middle - self.start < self.end - middle
            first: Index = self.start if left_smaller else middle
            for at in range(first, middle if left_smaller else self.end):
                if self.order[line, at] & 3 == 1:
                    self.members[self.member_count, 0] = middle
                    self.members[self.member_count, 1] = self.row[self.order[line, at] >> 2]
                    self.member_count += 1
        self.permute(self.start, self.end)
        return middle

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def renumber(self, line: Index) -> Index:
        """Fill `new_slot` for the best split. Gives the right child's first slot."""
        carried: Index = self.count_missing(line) if self.missing_left else 0
        for at in range(self.start, self.end):
            self.new_slot[self.slot_before(line, at - carried)] = at
        return self.cut + carried

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def permute(self, start: Index, end: Index) -> cython.void:
        # `residual` and `label` serve as scratch: each child is measured afresh.
        for slot in range(start, end):
            self.residual[self.new_slot[slot]] = self.target[slot]
            self.label[self.new_slot[slot]] = self.row[slot]
        for slot in range(start, end):
            self.target[slot], self.row[slot] = self.residual[slot], self.label[slot]
        if self.weighted:
            for slot in range(start, end):
                self.residual[self.new_slot[slot]] = self.weight[slot]
            for slot in range(start, end):
                self.weight[slot] = self.residual[slot]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition(
        self, source: Grower, start: Index, middle: Index, end: Index, first: Index, step: Index
    ) -> cython.void:
        # Stable and free of branches: each entry is written to both sides and kept by one. Its
        # two marks also pass to the next entry that the other side keeps.
        spare: Index = self.spare
        column: Index = first
        while column < self.columns:
            left: Index = start
            right: Index = 0
            left_marks: Index = 0
            right_marks: Index = 0
            for at in range(start, end):  # apart, so that the scattered reads overlap
                entry: Index = source.order[column, at]
                self.order[column, at] = self.new_slot[entry >> 2] * 4 + (entry & 3)
            for at in range(start, end):
                entry = self.order[column, at]
                goes_left: Index = (entry - middle * 4) >> 31  # all ones or all zeros
                left_marks |= entry & 3
                right_marks |= entry & 3
                self.order[column, left] = entry | left_marks
                self.order[spare, right] = entry | right_marks
                left, right = left - goes_left, right + 1 + goes_left
                left_marks, right_marks = left_marks & ~goes_left, right_marks & goes_left
            for at in range(right):
                self.order[column, middle + at] = self.order[spare, at]
            column += step
