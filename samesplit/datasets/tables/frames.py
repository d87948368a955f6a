"""Tables in memory: pandas, polars, Arrow and Hugging Face. None of them is imported here."""

import json
from collections.abc import Mapping
from typing import Any

from samesplit.datasets.tables.table import Table, table_of_records


def _class_names(feature: Any) -> list[str] | None:
    """The names in a ClassLabel, or in a list of them, from Hugging Face's description."""
    if isinstance(feature, list):
        return _class_names(feature[0]) if feature else None
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel":
        return feature.get("names")
    return _class_names(feature.get("feature"))


def arrow_table(name: str, arrow: Any, first_row: int = 0, features: Any = None) -> Table:
    if features is None:
        description = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
        features = description.get("info", {}).get("features", {})
    class_names = {key: found for key, value in features.items() if (found := _class_names(value))}
    rows = range(first_row, first_row + arrow.num_rows)
    names = list(arrow.schema.names)
    return Table(name, names, lambda i: arrow.column(i).to_pylist(), rows, False, class_names)


def table_in_memory(name: str, data: Any) -> Table | None:
    """The table that `data` is, or None if it is something else."""
    if hasattr(data, "features") and hasattr(data, "num_rows"):
        return arrow_table(name, data.with_format("arrow")[:], features=data.features.to_dict())
    if hasattr(data, "schema") and hasattr(data, "num_rows"):
        return arrow_table(name, data)
    if hasattr(data, "columns") and hasattr(data, "to_numpy"):
        cells = getattr(data, "iloc", data)
        names = list(map(str, data.columns))
        return Table(name, names, lambda i: cells[:, i].to_list(), range(len(data)))
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return table_of_records(name, data, range(len(data)))
    return None


def table_of_columns(name: str, data: Mapping[Any, Any]) -> Table:
    """From a mapping of names to lists, or to mappings by row as pandas writes in JSON."""
    if all(isinstance(column, Mapping) for column in data.values()):
        rows = list(dict.fromkeys(row for column in data.values() for row in column))
        columns = [[column.get(row) for row in rows] for column in data.values()]
    else:
        columns = [list(column) for column in data.values()]
    if len(lengths := set(map(len, columns))) != 1:
        raise ValueError(f"{name}: the columns differ in length: {sorted(lengths)}.")
    return Table(name, list(map(str, data)), columns.__getitem__, range(len(columns[0])))
