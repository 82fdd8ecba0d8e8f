"""Write CSV. Arrow's own writer quotes all text or none; this quotes only cells that need it."""

from collections.abc import Sequence
from typing import BinaryIO

import pyarrow.compute as pc

from cartcli.data import cells as text


def quote(cells: text.Strings) -> text.Strings:
    joined = text.joined_bytes(cells)
    if not any(special in joined for special in (b",", b'"', b"\n", b"\r")):
        return cells
    mark = text.string('"')
    doubled = pc.replace_substring(cells, '"', '""')
    wrapped = pc.binary_join_element_wise(mark, doubled, mark, text.string(""))
    return pc.if_else(pc.match_substring_regex(cells, '[,"\r\n]'), wrapped, cells)


def join(quoted_columns: Sequence[text.Strings]) -> text.Strings:
    if len(quoted_columns) == 1:
        return quoted_columns[0]
    return pc.binary_join_element_wise(*quoted_columns, text.string(","))


def end_lines(cells: text.Strings) -> text.Strings:
    return pc.binary_join_element_wise(cells, text.string(""), text.string("\n"))


def write_header(file: BinaryIO, names: Sequence[str]) -> None:
    file.write(",".join(quote(text.strings(names)).to_pylist()).encode() + b"\n")
