"""The CSV cells that `cart predict` adds to each row. They depend only on the row's leaf."""

import numpy as np
import pyarrow as pa

from cartcli.conditions import Conditions
from cartcli.data import cells as text
from cartcli.data import writer
from cartcli.data.encoder import UNSEEN
from cartcli.errors import UsageError, listed, quoted
from cartcli.model import Model, Routed
from cartcli.options import Outputs, require
from cartcli.views.spreadsheet import CellWriter


def decide(model: Model, threshold: float | None, positive: str | None) -> np.ndarray:
    """Each node's class: the likeliest, or `positive` where its share reaches `threshold`."""
    if threshold is None and positive is None:
        return model.tree.value.argmax(axis=1)
    classes = model.schema.classes
    require(len(classes) == 2, "--threshold is for a tree with two classes.")
    if threshold is None or positive is None:
        raise UsageError(f"Give both --threshold and --positive, one of {listed(classes)}.")
    require(0 <= threshold <= 1, "--threshold is a probability from 0 to 1.")
    *levels, wanted = text.as_levels(text.strings([*classes, positive])).to_pylist()
    require(wanted in levels, f"--positive {quoted(positive)} is neither of {listed(classes)}.")
    code = levels.index(wanted)
    return np.where(model.tree.value[:, code] >= threshold, code, 1 - code)


class PredictionCells:
    def __init__(
        self, model: Model, outputs: Outputs, decisions: np.ndarray, explain: bool, raw: bool
    ) -> None:
        self._model, self._cell = model, CellWriter(raw).cell
        classes = model.schema.classes
        self.names = outputs.names(classes) + ["rule"] * explain
        leaves = np.flatnonzero(model.tree.is_leaf)
        self._leaf_rank = np.cumsum(model.tree.is_leaf) - 1
        values = model.tree.value[leaves]
        if classes:
            columns = [text.strings(list(map(self._cell, classes))).take(decisions[leaves])]
        else:
            columns = [_numbers(values[:, 0])]
        if outputs.proba:
            columns += map(_numbers, values.T)
        if outputs.leaf:
            columns.append(_numbers(leaves))
        self._by_leaf = writer.join(columns) if explain else writer.end_lines(writer.join(columns))
        self._rules = self._write_rules(exact=False) if explain else None

    def cells(self, routed: Routed) -> list[text.Strings]:
        """Quoted columns; the last one ends the line."""
        rank = self._leaf_rank[routed.leaves]
        if self._rules is None:
            return [self._by_leaf.take(rank)]
        # A row with something that training never met gets the wording that covers it too.
        novel = np.zeros(len(rank), bool)
        for column, values in zip(self._model.used_columns, routed.columns, strict=True):
            if not column.had_missing:
                novel |= np.isnan(values)
            if column.levels:
                novel |= values == UNSEEN
        leaves = len(self._by_leaf)
        if novel.any() and len(self._rules) == leaves:
            self._rules = pa.concat_arrays([self._rules, self._write_rules(exact=True)])
        return [self._by_leaf.take(rank), self._rules.take(rank + leaves * novel)]

    def _write_rules(self, exact: bool) -> text.Strings:
        rules = Conditions(self._model).rules(list(range(len(self._model.tree))), exact)
        return text.strings([self._cell(rule) + "\n" for _, rule in rules])


def _numbers(values: np.ndarray) -> text.Strings:
    return pa.array(values).cast(text.STRING)
