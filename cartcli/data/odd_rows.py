"""Refuse rows that describe the data rather than belong to it: units and totals."""

import math
import re

import numpy as np

from cartcli.data.kinds import Guess
from cartcli.data.scan import Coded, Scan
from cartcli.data.table import Table
from cartcli.errors import CartError, quoted

_SUMMARY_LABEL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|gesamt|average|mean|合計|合计|итого)\W*",
    re.IGNORECASE,
)
_LAST_ROWS = 3  # a total may have an average or a count below it


def refuse_odd_rows(table: Table, scan: Scan, guesses: dict[int, Guess]) -> None:
    count = len(scan.rows)
    if count < 3:
        return
    if unit := _unit_in_first_row(list(guesses.values())):
        raise CartError(
            f"{table.where(scan.rows[0])} looks like a row of units, such as {quoted(unit)}.",
            "Delete that row: every row below the header must be data.",
        )
    for position in range(max(count - _LAST_ROWS, 2), count):
        if _is_summary(list(guesses.values()), position):
            raise CartError(
                f"{table.where(scan.rows[position])} looks like a totals row.",
                "Delete that row: every row below the header must be data.",
            )


def _is_alone(cells: Coded, position: int) -> bool:
    return int((cells.codes == cells.codes[position]).sum()) == 1


def _is_only_stray(guess: Guess, position: int, among: slice) -> bool:
    """Whether a column of numbers or dates has text at `position` and nowhere else in `among`."""
    stray = guess.reading.stray
    if stray is None or not isinstance(guess.cells, Coded):
        return False
    codes = guess.cells.codes
    return bool(stray[codes[position]]) and int(stray[codes[among]].sum()) == 1


def _unit_in_first_row(guesses: list[Guess]) -> str | None:
    if not all(math.isnan(guess.value_at(0)) for guess in guesses):
        return None
    units, ordinary = [], False
    for guess in guesses:
        if isinstance(cells := guess.cells, Coded) and (cell := cells.cell(0)):
            if _is_only_stray(guess, 0, slice(None)) and not re.fullmatch(r"\W*\d+\W*", cell):
                units.append(cell)
            elif not _is_alone(cells, 0):
                ordinary = True
    return units[0] if len(units) > ordinary else None


def _is_summary(guesses: list[Guess], position: int) -> bool:
    """A row that adds up the rows above it, or is labelled so where no label belongs."""
    labelled, has_text = False, False
    for guess in guesses:
        if isinstance(cells := guess.cells, Coded) and math.isnan(guess.value_at(position)):
            cell = cells.cell(position)
            if _SUMMARY_LABEL.fullmatch(cell) and _is_alone(cells, position):
                if _is_only_stray(guess, position, slice(position + 1)):
                    return True
                labelled = True
            elif cell:
                has_text = True
    if has_text and not labelled:
        return False
    sums = 0
    for guess in guesses:
        if guess.kind != "number" or math.isnan(value := guess.value_at(position)):
            continue
        above = guess.values[:position]
        above = above[np.isfinite(above)]
        if np.count_nonzero(above) >= (2 if labelled else 4):
            with np.errstate(over="ignore", invalid="ignore"):
                total = float(above.sum())
            if labelled and any(
                math.isclose(value, figure, rel_tol=1e-3) for figure in (total, total / len(above))
            ):
                return True
            if value and math.isclose(value, total, rel_tol=1e-6):
                sums += 1
                continue
        if not labelled:
            return False
    return sums >= 2 or (labelled and not has_text and position >= 20)
