"""A split or a path as conditions on columns. Every view and export takes its logic from here."""

import json
import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from cartcli.errors import printable
from cartcli.model import Model
from cartcli.schema import Column

ALL_ROWS = "all rows"
_SHORT_LIST = 4  # this many levels are named rather than given as "not in" the others
_EPOCH = datetime(1970, 1, 1)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999

Rendered = TypeVar("Rendered")


class Condition(NamedTuple):
    """The values of one feature that pass."""

    feature: int
    missing: bool
    low: float | None = None  # low <= x < high; None is no bound
    high: float | None = None
    levels: int = -1  # a bit for each of a category's levels; -1 for a number
    other: bool = True  # whether any number passes at all, or a level that training never saw

    def within(self, outer: "Condition") -> "Condition":
        """Both conditions. A split lies inside the bounds above it, so its own are tighter."""
        return Condition(
            self.feature,
            self.missing and outer.missing,
            outer.low if self.low is None else self.low,
            outer.high if self.high is None else self.high,
            self.levels & outer.levels,
            self.other and outer.other,
        )


Path = dict[int, Condition]  # by feature, in the order in which they first appear


class Visit(NamedTuple):
    node: int
    branch: Condition | None  # what its parent's split asks; None at the root
    path: Path  # everything asked on the way from the root


class Conditions:
    def __init__(self, model: Model) -> None:
        self._tree, self._features = model.tree, model.schema.features
        self.names = [printable(column.name) for column in self._features]
        self._feature, self._right = model.tree.feature.tolist(), model.tree.right.tolist()
        self._threshold = model.tree.threshold.tolist()
        self._missing_left = model.tree.missing_left.tolist()

    def split(self, node: int) -> tuple[Condition, Condition]:
        """The conditions for going left and for going right."""
        feature, threshold = self._feature[node], self._threshold[node]
        left = self._missing_left[node]
        if count := len(self._features[feature].levels):
            few = sum(1 << code for code in self._tree.levels_of(node).tolist())
            larger_left = bool(self._tree.larger_left[node])
            everything = (1 << count) - 1
            levels = everything ^ few if larger_left else few
            return (
                Condition(feature, left, None, None, levels, larger_left),
                Condition(feature, not left, None, None, everything ^ levels, not larger_left),
            )
        if threshold != threshold:
            return Condition(feature, left), Condition(feature, not left, other=False)
        return Condition(feature, left, None, threshold), Condition(feature, not left, threshold)

    def walk(self, nodes: list[int]) -> Iterator[Visit]:
        """Visit, in preorder, the listed nodes: the first one and some of those below it."""
        wanted = set(nodes)
        above = nodes[0]
        while above:
            above = int(self._tree.parent[above])
            wanted.add(above)
        waiting = [Visit(0, None, {})]
        while waiting:
            visit = waiting.pop()
            node, _, path = visit
            if node >= nodes[0]:
                yield visit
            if (right := self._right[node]) and (right in wanted or node + 1 in wanted):
                left_branch, right_branch = self.split(node)
                outer = path.get(left_branch.feature)
                for child, branch in ((right, right_branch), (node + 1, left_branch)):
                    if child in wanted:
                        merged = branch.within(outer) if outer else branch
                        waiting.append(Visit(child, branch, {**path, branch.feature: merged}))

    def label(self, visit: Visit, most_levels: int | None = None) -> str:
        """The branch into a node in words, leaving out what cannot reach it."""
        branch = visit.branch
        if branch is None:
            return ALL_ROWS
        merged = visit.path[branch.feature]
        if branch.levels >= 0 and self._is_shorter_listed(merged.levels, branch):
            return self.text(merged._replace(other=False), most_levels)
        if branch.missing != merged.missing:
            branch = branch._replace(missing=False)
        return self.text(branch, most_levels)

    def rules(self, nodes: list[int], exact: bool = False) -> Iterator[tuple[int, str]]:
        """Each listed node that has no listed child, with its merged rule."""
        for node, terms in self.ends(nodes, lambda condition: self.term(condition, exact)):
            yield node, " and ".join(terms.values()) or ALL_ROWS

    def ends(
        self, nodes: list[int], render: Callable[[Condition], Rendered]
    ) -> Iterator[tuple[int, dict[int, Rendered]]]:
        """Each listed node that has no listed child, with its path's conditions rendered.

        A condition is rendered once, however many paths share it.
        """
        listed = set(nodes)
        rendered: dict[int, dict[int, Rendered]] = {}  # for the open node at each depth
        depths = self._tree.depth.tolist()
        for node, branch, path in self.walk(nodes):
            if branch is None or node == nodes[0]:
                terms = {feature: render(condition) for feature, condition in path.items()}
            else:
                terms = {**rendered[depths[node] - 1], branch.feature: render(path[branch.feature])}
            rendered[depths[node]] = terms
            if not self._right[node] or node + 1 not in listed:
                yield node, terms

    def term(self, condition: Condition, exact: bool = False) -> str:
        """The condition as one part of a rule."""
        words = self.text(condition, exact=exact)
        return f"({words})" if words.endswith(" or missing") else words

    def text(
        self, condition: Condition, most_levels: int | None = None, exact: bool = False
    ) -> str:
        """The condition in words. `exact` also covers what training never met."""
        feature, missing, low, high, levels, other = condition
        column, name = self._features[feature], self.names[feature]
        if not other and levels <= 0:
            return f"{name} is missing"
        if levels >= 0:
            words = f"{name} {self.level_test(condition, most_levels, exact)}"
        elif low is None:
            if high is None:
                return f"{name} is not missing"
            words = f"{name} < {value_text(column, high)}"
        elif high is None:
            words = f"{name} >= {value_text(column, low)}"
        else:
            words = f"{value_text(column, low)} <= {name} < {value_text(column, high)}"
        return f"{words} or missing" if missing and (exact or column.had_missing) else words

    def level_test(
        self,
        condition: Condition,
        most: int | None = None,
        exact: bool = False,
        as_set: bool = False,
    ) -> str:
        negated = condition.other and (
            exact or not self._is_shorter_listed(condition.levels, condition)
        )
        codes = self.codes(condition, negated)
        shown = self._shown_levels[condition.feature]
        if len(codes) == 1 and not as_set:
            return f"{'!=' if negated else '='} {shown[codes[0]]}"
        if not codes:
            return "is any level" if negated else "is a new level"
        listed = [shown[code] for code in codes[:most]]
        if len(codes) > len(listed):
            listed.append(f"… {len(codes) - len(listed):,} more")
        return f"{'not in' if negated else 'in'} {{{', '.join(listed)}}}"

    def codes(self, condition: Condition, failing: bool = False) -> list[int]:
        """The codes of the known levels that pass, or of those that fail."""
        count = len(self._features[condition.feature].levels)
        bits = condition.levels ^ ((1 << count) - 1) if failing else condition.levels
        if bits.bit_count() > 32:
            packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), np.uint8)
            return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool)).tolist()
        codes = []
        while bits:
            codes.append(bits.bit_length() - 1)
            bits ^= 1 << codes[-1]
        return codes[::-1]

    def _is_shorter_listed(self, levels: int, condition: Condition) -> bool:
        failing = len(self._features[condition.feature].levels) - condition.levels.bit_count()
        return not condition.other or levels.bit_count() <= max(failing, _SHORT_LIST)

    @cached_property
    def _shown_levels(self) -> list[list[str]]:
        return [[level_text(level) for level in column.levels] for column in self._features]


def level_text(level: str) -> str:
    """In quotes where it could be taken for part of the condition around it."""
    if any(part in f" {level} " for part in (",", "{", "}", '"', " and ", " or ", " missing ")):
        level = json.dumps(level, ensure_ascii=False)
    return printable(level)


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(value).removesuffix(".0")


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND), _LAST_SECOND))


def value_text(column: Column, value: float) -> str:
    if column.kind == "date" and math.isfinite(value):
        return moment(value).isoformat(" ").removesuffix(" 00:00:00")
    return number_text(value)
