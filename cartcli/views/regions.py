"""Each leaf's region as a row of CSV."""

from collections.abc import Iterator

from cartcli.conditions import Condition, Conditions, number_text, value_text
from cartcli.model import Model
from cartcli.views.scope import Scope
from cartcli.views.spreadsheet import CellWriter


def regions_view(model: Model, scope: Scope, raw: bool) -> Iterator[str]:
    """A number lies in lower <= x < upper; an empty cell is no bound, or every level."""
    tree, features, classes = model.tree, model.schema.features, model.schema.classes
    conditions, cell = Conditions(model), CellWriter(raw).cell

    def cells(condition: Condition) -> str:
        column = features[condition.feature]
        only_missing = not condition.other and condition.levels <= 0
        if column.levels:
            free = condition.levels < 0 or only_missing
            bounds = "" if free else cell(conditions.level_test(condition, as_set=True))
        else:
            low = "" if condition.low is None else value_text(column, condition.low)
            bounds = f"{low},{'' if condition.high is None else value_text(column, condition.high)}"
        if not column.had_missing:
            return bounds
        return f"{bounds},{'only' if only_missing else 'yes' if condition.missing else 'no'}"

    header = ["leaf"]
    for column in model.used_columns:
        parts = ["levels"] if column.levels else ["lower", "upper"]
        header += [f"{column.name}_{part}" for part in parts + ["missing"] * column.had_missing]
    header += ["rows", "value", model.record.criterion, *(f"p_{label}" for label in classes)]
    yield ",".join(map(cell, header))

    unbounded = {feature: cells(Condition(feature, True)) for feature in tree.used_features}
    labels = list(map(cell, classes))
    rows, losses = tree.rows.tolist(), tree.loss.tolist()
    for node, bounds in conditions.ends(scope.nodes(tree), cells):
        values = tree.value[node].tolist()
        figures = list(map(number_text, values))
        value = labels[values.index(max(values))] if classes else figures.pop()
        every_bound = (unbounded | bounds).values()
        yield ",".join(
            [str(node), *every_bound, str(rows[node]), value, number_text(losses[node]), *figures]
        )
