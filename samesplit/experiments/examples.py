"""Single examples of a comparison, as frames that point back at their source rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from samesplit.datasets.splitting import Rows
from samesplit.experiments.standings import Standings

if TYPE_CHECKING:
    import pandas as pd


def wrong_rows(standings: Standings, name: str) -> Rows:
    return np.flatnonzero(~standings.counts[name][0].is_exact())


def differing_rows(standings: Standings, a: str, b: str) -> Rows:
    plain = standings.study.plan.task.to_plain
    pairs = zip(standings.predictions[a][0], standings.predictions[b][0], strict=True)
    return np.flatnonzero([plain(first) != plain(second) for first, second in pairs])


def example_frame(
    standings: Standings, rows: Iterable[int], columns: dict[str, str]
) -> "pd.DataFrame":
    """These rows of the scored split with their gold, and a column for each model in `columns`."""
    import pandas as pd

    plan, rows = standings.study.plan, list(map(int, rows))
    task, split, names = plan.task, plan.scored, plan.corpus.label_names

    def plain(y: Any) -> list[Any]:
        return [task.to_plain(y[row], names) for row in rows]

    data = {
        "source": [split.sources[row] if split.sources else None for row in rows],
        "text": [task.text_of(split.X[row]) for row in rows],
        "gold": plain(split.y),
    }
    for column, name in columns.items():
        data[f"{column} (model)" if column in data else column] = plain(
            standings.predictions[name][0]
        )
    return pd.DataFrame(data, index=pd.Index(rows, name="row"))
