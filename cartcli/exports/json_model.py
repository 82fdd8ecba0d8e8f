"""The whole model as JSON. See docs/model-format.md."""

import json
import math
from collections.abc import Iterator

from cartcli.conditions import Conditions, value_text
from cartcli.model import Model
from cartcli.model_file import VERSION
from cartcli.plain import to_plain


def json_export(model: Model) -> Iterator[str]:
    head = {
        "version": VERSION,
        **model.summary(),
        "schema": to_plain(model.schema),
        "pruning": to_plain(model.record.pruning),
    }
    yield json.dumps(head, indent=1).removesuffix("\n}") + ',\n "nodes": ['
    tree, features = model.tree, model.schema.features
    conditions = Conditions(model)
    names = [json.dumps(column.name) for column in features]
    labels = list(map(json.dumps, model.schema.classes))
    columns = (tree.right, tree.rows, tree.weight, tree.loss, tree.value)
    last = len(tree) - 1
    # One f-string per node is several times faster than json.dumps on a dict per node.
    for node, (right, rows, weight, loss, value) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        outcome = f'{labels[value.index(max(value))]}, "shares": {value}' if labels else value[0]
        line = (
            f'  {{"id": {node}, "rows": {rows}, "weight": {weight}, "loss": {loss}, '
            f'"value": {outcome}'
        )
        if right:
            left, other = conditions.split(node)
            column = features[left.feature]
            if column.levels:
                listed, side = (other, "right") if left.other else (left, "left")
                levels = json.dumps([column.levels[code] for code in conditions.codes(listed)])
                test = f'"levels": {levels}, "levels_go": "{side}"'
            elif left.high is None:
                test = '"threshold": null'
            elif column.kind == "date" or math.isinf(left.high):
                test = f'"threshold": "{value_text(column, left.high)}"'
            else:
                test = f'"threshold": {left.high}'
            missing = "left" if left.missing else "right"
            line += (
                f', "feature": {names[left.feature]}, {test}, "missing": "{missing}", '
                f'"left": {node + 1}, "right": {right}'
            )
        yield line + ("}" if node == last else "},")
    yield " ]\n}"
