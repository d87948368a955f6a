"""Which column is what: by the user's option, else by its name, else by what it holds."""

import contextlib
import re
import statistics
from collections.abc import Collection
from typing import Any

from samesplit.datasets.options import Request
from samesplit.datasets.tables import names
from samesplit.datasets.tables.cells import is_blank
from samesplit.datasets.tables.table import Table

# Two words, or a script that may do without spaces.
_PROSE = re.compile(r"[^\W\d]\W*\s\W*[^\W\d]|[^\W\d\x00-\u052f]")


def by_name(
    table: Table, tiers: names.Tiers, option: str, taken: Collection[int] = ()
) -> int | None:
    for tier in tiers:
        found = [i for i in table.positions(tier) if i not in taken]
        if len(found) > 1:
            raise _ambiguous(table, found, option)
        if found:
            return found[0]
    return None


def by_option(table: Table, request: Request, option: str) -> list[int]:
    columns = request.option(option, [])
    columns = columns if isinstance(columns, list | tuple) else [columns]
    return [table.find(column, option) for column in columns]


def by_option_or_name(
    table: Table, request: Request, option: str, tiers: names.Tiers
) -> int | None:
    chosen = by_option(table, request, option)
    return chosen[0] if chosen else by_name(table, tiers, option)


def _ambiguous(table: Table, found: list[int], option: str) -> ValueError:
    both = {"text": "; a list joins several", "label": "; a list takes several columns of 0 and 1"}
    return ValueError(
        f"{table.place}: the {option} could be in any of the columns {table.listed(found)}. "
        f"Choose with {option}={both.get(option, '')}."
    )


def _missing(table: Table, option: str, taken: Collection[int]) -> ValueError:
    if len(table.names) == 1 and taken:
        return ValueError(
            f"{table.place}: the table has a single column, so none is left for the {option}. Add "
            "one, or give the separator with sep= if the columns are not split."
        )
    everything = table.listed(range(len(table.names)))
    besides = f", and {table.listed(sorted(set(taken)))} has another role" if taken else ""
    return ValueError(
        f"{table.place}: none of the columns ({everything}) looks like the {option}{besides}. Name "
        f"it with {option}=."
    )


def _values(table: Table, position: int) -> list[str]:
    return [str(cell) for cell in table.sample(position) if not is_blank(cell)]


def _holds_prose(table: Table, position: int, mean_length: int = 0) -> bool:
    sample = table.sample(position)
    texts = {cell for cell in sample if isinstance(cell, str) and _PROSE.search(cell, 0, 200)}
    return len(texts) > len(sample) / 2 and sum(map(len, texts)) >= mean_length * len(texts)


def _holds_labels(table: Table, position: int) -> bool:
    values = _values(table, position)
    is_mostly_filled = len(values) > len(table.sample(position)) / 2
    return is_mostly_filled and 1 < len(set(values)) < 0.8 * len(values)


def holds_indicators(table: Table, position: int) -> bool:
    values = {value.strip().lower() for value in _values(table, position)}
    return bool(values) and values <= {"0", "1", "0.0", "1.0", "true", "false"}


def _candidates(table: Table, taken: Collection[int]) -> list[int]:
    ids = table.positions(names.IDS)
    free = (i for i in range(len(table.names)) if i not in taken and i not in ids)
    return [i for i in free if _values(table, i)]


def _guess_text(table: Table, taken: Collection[int]) -> list[int]:
    named_labels = table.positions(names.Y_NAMES)
    candidates = _candidates(table, [*taken, *named_labels])
    if prose := [i for i in candidates if _holds_prose(table, i)]:
        return prose
    if len(candidates) == 1:
        return candidates
    # Single words, or texts that mostly repeat.
    worded = [i for i in candidates if any(map(str.isalpha, "".join(_values(table, i)[:20])))]
    if varied := [i for i in worded if not _holds_labels(table, i)]:
        return varied
    lengths = {i: statistics.fmean(map(len, _values(table, i))) for i in worded}
    return [i for i in worded if lengths[i] > max(lengths.values()) / 2]


def _guess_label(table: Table, taken: Collection[int]) -> list[int]:
    candidates = _candidates(table, taken)
    if len(candidates) == 1 and not (table.has_header and _holds_prose(table, candidates[0])):
        return candidates
    return [i for i in candidates if _holds_labels(table, i)]


def _as_before(table: Table, request: Request, option: str) -> list[int]:
    """The columns that had this role in an earlier file or batch."""
    earlier: list[Any] = request.settled.get(option, [])
    return [table.names.index(n) for n in earlier] if set(earlier) <= set(table.names) else []


def choose(
    table: Table, request: Request, option: str, tiers: names.Tiers, taken: Collection[int] = ()
) -> list[int]:
    """The columns for `option`, which is "text" or "label"."""
    found = by_option(table, request, option) or _as_before(table, request, option)
    if not found and (named := by_name(table, tiers, option, taken)) is not None:
        found = [named]
    # A test file that lacks the training file's column must not have another guessed for it.
    if not found and not (option in request.settled and table.has_header):
        found = (_guess_text if option == "text" else _guess_label)(table, taken)
        are_indicators = option == "label" and request.task == "multilabel"
        if are_indicators and len(found) != 1:
            found = [i for i in _candidates(table, taken) if holds_indicators(table, i)]
        elif len(found) > 1:
            raise _ambiguous(table, found, option)
        if found and table.has_header:
            request.note(
                f"The {option} is read from {table.listed(found)}; {option}= changes that."
            )
    if not found:
        raise _missing(table, option, taken)
    request.settled[option] = [table.names[i] for i in found]
    return found


def note_unused_text(table: Table, request: Request, taken: Collection[int]) -> None:
    unused = []
    for position in range(len(table.names)):
        with contextlib.suppress(ValueError):  # a column that cannot be read is harmless if unused
            if position not in taken and _holds_prose(table, position, mean_length=25):
                unused.append(position)
    if unused:
        request.note(f"The text in {table.listed(unused)} is not used; text= takes a list to join.")
