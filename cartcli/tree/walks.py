# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# cython: infer_types=True
"""Compiled walks over a finished tree. Nodes are in preorder, so a left child is `node + 1`."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython import bint, double

COMPILED = cython.compiled


def link(feature: cython.const[cython.int][::1]) -> tuple[Any, Any, Any]:
    """Each node's (parent, right child, depth), given only which nodes are leaves (-1)."""
    size: Index = feature.shape[0]
    links = np.zeros((3, size), np.int32)
    parent: cython.int[::1] = links[0]
    right: cython.int[::1] = links[1]
    depth: cython.int[::1] = links[2]
    open_splits: cython.int[::1] = np.empty(size, np.int32)
    waiting: Index = 0
    for node in range(size):
        if node:
            if feature[node - 1] >= 0:
                parent[node] = node - 1
            elif waiting:
                waiting -= 1
                parent[node] = open_splits[waiting]
                right[parent[node]] = node
            else:
                raise ValueError("nodes follow the last leaf")
            depth[node] = depth[parent[node]] + 1
        if feature[node] >= 0:
            open_splits[waiting] = node
            waiting += 1
    if waiting or not size:
        raise ValueError("a split lacks a child")
    return links[0], links[1], links[2]


def add_upward(parent: cython.const[cython.int][::1], amounts: double[:, ::1]) -> None:
    """Replace each node's amounts with the sum over its subtree."""
    with cython.nogil:
        for node in range(parent.shape[0] - 1, 0, -1):
            for column in range(amounts.shape[1]):
                amounts[parent[node], column] += amounts[node, column]


def add_downward(parent: cython.const[cython.int][::1], amounts: double[:, ::1]) -> None:
    """Replace each node's amounts with the sum over its path from the root."""
    with cython.nogil:
        for node in range(1, parent.shape[0]):
            for column in range(amounts.shape[1]):
                amounts[node, column] += amounts[parent[node], column]


def add_path_errors(
    parent: cython.const[cython.int][::1],
    mean: cython.const[double][::1],
    leaf: cython.const[cython.int][::1],
    target: cython.const[double][::1],
    weight: cython.const[double][::1],
    sums: double[:, ::1],
) -> None:
    """Add each row's squared error, and its square, at every node on the row's path."""
    with cython.nogil:
        for row in range(leaf.shape[0]):
            node: Index = leaf[row]
            while True:
                error: double = (target[row] - mean[node]) * (target[row] - mean[node])
                sums[node, 0] += weight[row] * error
                sums[node, 1] += weight[row] * error * error
                if node == 0:
                    break
                node = parent[node]


def collapse_prices(tree: Any, no_gain: double[::1]) -> Any:
    """For each split, the price per leaf (in loss) from which pruning removes it; 0 for leaves.

    Working upward, a split absorbs the groups below it that gain more per split than it does,
    since those go only when it goes. The groups left wait in a skew heap, best rate on top.
    A group that gains no more than its top node's `no_gain` has the price 0.
    """
    parent: cython.const[cython.int][::1] = tree.parent
    right: cython.const[cython.int][::1] = tree.right
    loss: cython.const[double][::1] = tree.loss
    size: Index = parent.shape[0]
    prices = np.zeros(size)
    rate: double[::1] = prices
    splits: double[::1] = np.zeros(size)
    below: cython.int[:, ::1] = np.full((size + 1, 2), -1, np.int32)
    top: cython.int[::1] = np.full(size, -1, np.int32)
    with cython.nogil:
        for node in range(size - 1, -1, -1):
            if not right[node]:
                continue
            gain: double = max(loss[node] - loss[node + 1] - loss[right[node]], 0.0)
            splits[node] = 1
            best: Index = _merge(top[node + 1], top[right[node]], rate, below)
            while best >= 0 and rate[best] * splits[node] >= gain:
                gain += rate[best] * splits[best]
                splits[node] += splits[best]
                best = _merge(below[best, 0], below[best, 1], rate, below)
            if gain > no_gain[node]:
                rate[node] = gain / splits[node]
            top[node] = _merge(node, best, rate, below)
        for node in range(1, size):
            rate[node] = min(rate[node], rate[parent[node]])
    return prices


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(a: Index, b: Index, rate: double[::1], below: cython.int[:, ::1]) -> Index:
    head: Index = below.shape[0] - 1
    last: Index = head
    while a >= 0 and b >= 0:
        if rate[b] > rate[a]:
            a, b = b, a
        below[last, 0] = a
        last, a = a, below[a, 1]
        below[last, 1] = below[last, 0]
    below[last, 0] = max(a, b)
    return below[head, 0]


@cython.final
@cython.cclass
class Router:
    """Sends rows down a tree."""

    line: cython.const[cython.int][::1]
    feature: cython.const[cython.int][::1]
    right: cython.const[cython.int][::1]
    threshold: cython.const[double][::1]
    missing_left: cython.const[cython.uchar][::1]
    larger_left: cython.const[cython.uchar][::1]
    level_start: cython.const[cython.longlong][::1]
    levels: cython.const[cython.int][::1]

    def __init__(self, tree: Any, line: Any) -> None:
        """`line` gives each used feature's line in the blocks to come."""
        self.line, self.feature = line, tree.feature
        self.right, self.threshold = tree.right, tree.threshold
        self.missing_left = tree.missing_left.view(np.uint8)
        self.larger_left = tree.larger_left.view(np.uint8)
        self.level_start, self.levels = tree.level_start, tree.levels

    def route(self, block: cython.const[double][:, ::1], leaf: cython.int[::1]) -> None:
        """Fill `leaf`, which starts as zeros, for the rows of a (features, rows) block."""
        # All rows take one step at a time, so that their memory reads overlap.
        moving: cython.int[::1] = np.arange(leaf.shape[0], dtype=np.int32)
        count: Index = leaf.shape[0] if self.right[0] else 0
        with cython.nogil:
            while count:
                kept: Index = 0
                for at in range(count):
                    row: Index = moving[at]
                    node: Index = leaf[row]
                    left: Index = self.goes_left(node, block[self.line[self.feature[node]], row])
                    node = self.right[node] + left * (node + 1 - self.right[node])
                    leaf[row], moving[kept] = node, row
                    kept += self.right[node] != 0
                count = kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def goes_left(self, node: Index, value: double) -> Index:
        if value != value:
            return 1 if self.missing_left[node] else 0
        if self.threshold[node] == self.threshold[node]:
            return value < self.threshold[node]
        low: Index = self.level_start[node]
        high: Index = self.level_start[node + 1]
        if low == high:  # the split is "is missing"
            return 0 if self.missing_left[node] else 1
        count: Index = high - low
        while count > 1:  # without a branch, which would be mispredicted half the time
            half: Index = count >> 1
            low += half * (self.levels[low + half] <= value)
            count -= half
        listed: bint = self.levels[low] == value
        return 1 if listed != self.larger_left[node] else 0
