"""The rows that `python -m benchmarks` times, and its tables and chart.

A row has an `id` and a `measure` method, which returns a record that is plain JSON.
"""

from typing import Any

Record = dict[str, Any]
# What was measured of one library, by step, such as "fit large"; or else {"error": message}.
Figures = dict[str, Any]

OURS = "samesplit"
SMALL = 100  # examples
