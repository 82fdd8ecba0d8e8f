"""The strptime formats, other than ISO, in which an export reads a date column's text."""

from cartcli.schema import Column, Schema

_DAYS = {
    "day-first": ["%d/%m/%y", "%d/%m/%Y"],
    "month-first": ["%m/%d/%y", "%m/%d/%Y"],
}


def date_forms(column: Column, schema: Schema) -> list[str]:
    given = [schema.date_format] if schema.date_format else []
    return given + [
        day.replace("/", mark) + time
        for day in _DAYS.get(column.convention or "", [])
        for mark in "/.-"
        for time in ("", " %H:%M", " %H:%M:%S")
    ]
