"""Tables in memory: pandas, polars, Arrow and Hugging Face. None of them is imported here."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from samesplit.datasets.places import Places
from samesplit.datasets.tables.table import Table, table_of_records
from samesplit.tasks.inputs import as_rows


def _class_names(feature: Any) -> list[str] | None:
    """The names in a ClassLabel, or in a list of them, from Hugging Face's description."""
    if isinstance(feature, list):
        return _class_names(feature[0]) if feature else None
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel":
        return feature.get("names")
    return _class_names(feature.get("feature"))


def _stored_features(arrow: Any) -> Any:
    """Hugging Face's description of the columns, which is no reason to refuse their data."""
    try:
        return dict(json.loads(arrow.schema.metadata[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}


def _table(name: str, names: Iterable[Any], extract: Any, rows: range) -> Table:
    return Table(Places(name, rows), list(map(str, names)), extract, name)


def arrow_table(name: str, arrow: Any, first_row: int = 0, features: Any = None) -> Table:
    def extract(position: int, step: int) -> list[Any]:
        column = arrow.column(position)
        return (column if step == 1 else column[::step]).to_pylist()

    table = _table(name, arrow.schema.names, extract, range(first_row, first_row + arrow.num_rows))
    table.string_columns = [
        position
        for position, column in enumerate(arrow.columns)
        if str(column.type) in ("string", "large_string") and not column.null_count
    ]
    described = (features or _stored_features(arrow)).items()
    table.class_names = {key: found for key, value in described if (found := _class_names(value))}
    return table


def table_in_memory(name: str, data: Any) -> Table | None:
    """The table that `data` is, or None if it is something else."""
    if isinstance(data, Mapping):
        return table_of_columns(name, data)
    if hasattr(data, "features") and hasattr(data, "num_rows"):
        return arrow_table(name, data.with_format("arrow")[:], features=data.features.to_dict())
    if hasattr(data, "schema") and hasattr(data, "num_rows"):
        return arrow_table(name, data)
    if hasattr(data, "columns") and hasattr(data, "to_numpy"):
        cells, rows = getattr(data, "iloc", data), range(len(data))
        return _table(name, data.columns, lambda i, step: cells[::step, i].to_list(), rows)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return table_of_records(data, Places(name, range(len(data))))
    return None


def table_of_columns(name: str, data: Mapping[Any, Any]) -> Table:
    """From a mapping of names to lists, or to mappings by row as pandas writes in JSON."""
    if all(isinstance(column, Mapping) for column in data.values()):
        keys = list(dict.fromkeys(chain.from_iterable(data.values())))
        by_row, rows = list(data.values()), range(len(keys))
        return _table(name, data, lambda i, step: list(map(by_row[i].get, keys[::step])), rows)
    columns = [as_rows(data[key], f"The column {key!r}", None) for key in data]
    if len(lengths := set(map(len, columns))) != 1:
        raise ValueError(f"{name}: the columns differ in length: {sorted(lengths)}.")
    return _table(name, data, lambda i, step: columns[i][::step], range(len(columns[0])))
