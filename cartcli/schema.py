"""What a model knows about its columns, and how names are matched to a file's."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cartcli.errors import CartError, listed, quoted

Kind = Literal["number", "category", "date"]

# In number and date columns these mean "missing", in any letter case.
MISSING_WORDS = (
    "", "na", "n/a", "nan", "null", "none", "?", "-",
    "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!",
)  # fmt: skip
TRUTH_WORDS = ("false", "true")  # one pair of levels in any letter case


@dataclass(frozen=True)
class Column:
    """A category is coded by position in `levels`; a date as seconds since 1970, in UTC."""

    name: str
    kind: Kind
    levels: Sequence[str] = ()
    # How training read cells that could be read two ways: ".", ",", "day-first", "month-first".
    convention: str | None = None
    unit: str = ""  # a currency sign or % that its numbers came with
    had_missing: bool = False
    span: Sequence[float] = ()  # a used number's or date's lowest and highest finite value

    @property
    def number_spellings(self) -> dict[float, list[str]]:
        """The levels that are numbers, by their value."""
        spellings: dict[float, list[str]] = {}
        for level in self.levels:
            if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", level):
                spellings.setdefault(float(level), []).append(level)
        return spellings

    @property
    def levels_by_number(self) -> dict[float, str]:
        """For tables that hold numbers, not text: 7 is the level 007 if no other level is 7."""
        spellings = self.number_spellings.items()
        return {number: found[0] for number, found in spellings if len(found) == 1}


@dataclass(frozen=True)
class Schema:
    features: Sequence[Column]
    target: Column  # its levels are the classes; its kind is "number" if they are numbers
    class_numbers: Sequence[float] = ()  # the value of each such class
    ignored: dict[str, str] = field(default_factory=dict)  # name: why
    weight: str | None = None
    na: Sequence[str] = ()
    date_format: str | None = None

    @property
    def classes(self) -> Sequence[str]:
        return self.target.levels


def numbers_among(tokens: Iterable[str]) -> list[float]:
    """The --na tokens that are numbers. Each covers every spelling: -200 covers -200.0."""
    return [float(token) for token in tokens if re.fullmatch(r" *[-+]?\d{1,20}(\.\d*)? *", token)]


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


class Names:
    """A table's column names. Case, outer spaces and Unicode form count only to break a tie."""

    def __init__(self, names: Sequence[str], table: str) -> None:
        self.all, self.table = names, table
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._positions.setdefault(name_key(name), []).append(position)

    def find(self, name: str) -> int | None:
        close = self._positions.get(name_key(name), [])
        matches = [at for at in close if self.all[at] == name.strip()] or close
        if len(matches) > 1:
            raise CartError(
                f"{quoted(name)} matches {listed([self.all[at] for at in matches])} in "
                f"{self.table}.",
                "Spell the name exactly, or rename one of the columns.",
            )
        return matches[0] if matches else None

    def position(self, name: str) -> int:
        position = self.find(name)
        if position is None:
            raise self.absent(name)
        return position

    def positions(self, items: Iterable[str]) -> list[int]:
        """Each item is one name or, failing that, several with commas between."""
        names = [
            name
            for item in items
            for name in (item.split(",") if self.find(item) is None else [item])
            if name.strip()
        ]
        return list(dict.fromkeys(map(self.position, names)))

    def absent(self, name: str, advice: str = "") -> CartError:
        import difflib

        near = difflib.get_close_matches(name_key(name), self._positions, cutoff=0.5)
        guesses = [self.all[self._positions[key][0]] for key in near]
        guess = f"Did you mean {' or '.join(map(quoted, guesses))}? " if guesses else ""
        return CartError(
            f"{self.table} has no column {quoted(name)}.",
            f"{guess}Its columns are {listed(self.all, 20)}.\n{advice}",
        )
