"""From a table to the examples of whichever task it holds."""

from dataclasses import replace
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.answers import collect_questions
from samesplit.datasets.examples import Examples, checked, counted
from samesplit.datasets.options import Request
from samesplit.datasets.tables import cells, columns, names, questions, texts, word_rows
from samesplit.datasets.tables.table import Table
from samesplit.tasks.inputs import is_missing

_TRUTH = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}


def _indicator_labels(table: Table, positions: list[int]) -> list[list[str]]:
    y: list[list[str]] = [[] for _ in range(len(table))]
    if len({table.names[position] for position in positions}) < len(positions):
        raise ValueError(
            f"{table.place}: the labels' columns ({table.listed(positions)}) repeat a name. Give "
            "each its own."
        )
    for position in positions:
        for row, cell in enumerate(table.column(position)):
            is_set = _TRUTH.get("" if cells.is_blank(cell) else str(cell).strip().lower())
            if is_set is None:
                raise ValueError(
                    f"{table.sources[row]}: column {table.listed([position])} holds {cell!r:.40}, "
                    "but when label= names several columns, each holds 0 or 1."
                )
            if is_set:
                y[row].append(table.names[position])
    return y


def _is_matrix(gold: list[Any]) -> bool:
    """Whether lists are rows of 0 and 1, rather than the numbers of labels."""
    if not all(isinstance(row, list) and len(row) == len(gold[0]) > 1 for row in gold):
        return False
    return all(value in (0, 1) for row in gold for value in row)


def _label_lists(table: Table, gold: list[Any], sep: str | None) -> list[list[Any]]:
    y = [cells.split_labels(cell, sep) for cell in gold]
    for row, labels in enumerate(y):
        for label in labels:
            if not (isinstance(label, str | int) or (type(label) is float and label.is_integer())):
                raise ValueError(
                    f"{table.sources[row]}: a label is a string or an integer, not {label!r:.60}."
                )
    return y


def _label_separator(table: Table, position: int, request: Request) -> str | None:
    """The separator of several labels in a cell, where the table holds such cells."""
    if sep := request.option("label_sep") or request.settled.get("label_sep"):
        return sep
    gold = table.column(position)
    distinct = table.strings(position)
    if request.task is None and len(distinct) > limits.MAX_CLASSES:
        return None
    sep = cells.combining_separator(distinct)
    is_plural = names.plain_name(table.names[position]) in names.PLURAL_LABELS
    if request.task == "multilabel":
        sep = sep or next(iter(cells.separators_in(distinct)), None)
    elif sep and not is_plural and all(cell.count(sep) < 2 for cell in distinct):
        row = next(i for i, cell in enumerate(gold) if sep in str(cell))
        raise ValueError(
            f"{table.sources[row]}: {gold[row]!r:.40} could be one label or two. Pass "
            f"task='classification', or task='multilabel' with label_sep={sep!r}."
        )
    if sep and request.task is None:
        request.note(
            f"Labels are split at {sep!r}, which makes the task multi-label; "
            "task='classification' keeps each cell whole."
        )
    request.settled["label_sep"] = sep
    return sep


def _are_parallel(X: list[Any], gold: list[Any]) -> bool:
    """Whether each text has as many words as its gold has tags, and not by chance."""
    lengths = set()
    for text, tags in zip(X, gold, strict=True):
        if not isinstance(text, str) or not isinstance(tags, str | list):
            return False
        lengths.add(length := len(text.split()))
        if length != len(tags.split() if isinstance(tags, str) else tags):
            return False
    return len(lengths) > 1 and max(lengths) > 2


def _are_single(gold: list[Any]) -> bool:
    """Whether each row has a list of one label, which is how doccano saves classes."""
    return all(isinstance(labels, list) and len(labels) == 1 for labels in gold)


def _infer_task(table: Table, X: list[Any], gold: list[Any], label: int, request: Request) -> str:
    if isinstance(X[0], list) or _are_parallel(X, gold):
        return "tagging"
    if list not in table.types(label) and not isinstance(gold[0], list):
        return "multilabel" if _label_separator(table, label, request) else "classification"
    # One row that is off should be reported as a bad row, not turn words into labels.
    joins = (
        isinstance(p, list) and "".join(map(str, p)) == x for x, p in zip(X, gold, strict=True)
    )
    if sum(joins) > len(X) / 2:
        return "segmentation"
    return "classification" if _are_single(gold) else "multilabel"


def _groups(table: Table, position: int | None) -> list[Any] | None:
    if position is None:
        return None
    groups = [g.strip() if isinstance(g, str) else g for g in table.column(position)]
    for row, group in enumerate(groups):
        if cells.is_blank(group) or isinstance(group, list | dict):
            raise ValueError(
                f"{table.sources[row]}: the group is {group!r:.40}, but every row needs a name."
            )
    return groups


def _label_columns(table: Table, text: list[int], taken: list[int], request: Request) -> list[int]:
    has_words = request.task == "tagging" or table.positions(names.WORDS[0] | names.WORD[0]) == text
    tiers = names.TAGS + names.LABEL if has_words else names.LABEL + names.TAGS
    tiers = names.PIECES + tiers if request.task == "segmentation" else tiers + names.PIECES
    label = columns.choose(table, request, "label", tiers, [*text, *taken])
    if set(label) & set(text):
        raise ValueError(f"{table.place}: text= and label= are both column {table.listed(text)}.")
    if request.peek("text") is None and not has_words:
        columns.note_unused_text(table, request, [*text, *label, *taken])
    return label


def _as_lists(column: list[Any]) -> list[Any]:
    return [cell.split() if isinstance(cell, str) else cell for cell in column]


def _row_examples(
    table: Table, X: list[Any], gold: list[Any], label: int, request: Request
) -> Examples:
    """One example a row, with its gold in the column `label`."""
    if isinstance(gold[0], list) and request.task in (None, "tagging"):
        X = cells.parse_lists(X)
    task = request.task or _infer_task(table, X, gold, label, request)
    label_names = table.class_names.get(table.names[label])
    if task == "multilabel":
        if not label_names and _is_matrix(gold):
            label_names = list(map(str, range(len(gold[0]))))
            y = [[i for i, is_set in enumerate(row) if is_set] for row in gold]
        else:
            y = _label_lists(table, gold, _label_separator(table, label, request))
        if missing := [row for row, cell in enumerate(gold) if is_missing(cell)]:
            request.note(
                f"The labels are missing in {counted(len(missing), 'row')}, first "
                f"{table.sources[missing[0]]}, which means that no label applies."
            )
        return Examples(task, X, y, table.sources, label_names=label_names)
    if task == "tagging":
        X, gold = _as_lists(X), _as_lists(gold)
    if task == "classification" and _are_single(gold):
        return checked(Examples(task, X, [y for [y] in gold], table.sources, None, label_names))
    examples = Examples(task, X, gold, table.sources, label_names=label_names)
    are_strings = table.types(label) == {str} and isinstance(gold[0], str)
    return examples if task == "classification" and are_strings else checked(examples)


def _are_cut_texts(X: list[Any], gold: list[Any], sep: str) -> bool:
    """Whether the gold starts as the texts again, with `sep` between their words."""
    pairs = list(zip(X[:20], gold, strict=False))
    are_same = all(isinstance(cut, str) and cut.replace(sep, "") == text for text, cut in pairs)
    return are_same and any(cut != text for text, cut in pairs)


def _gold(table: Table, position: int, X: list[Any]) -> list[Any]:
    """The column's cells, with the lists that were saved as text as lists again."""
    gold = cells.parse_lists(table.column(position))
    for sep in "| ":
        if _are_cut_texts(X, gold, sep):
            return [cut.split(sep) if isinstance(cut, str) else cut for cut in gold]
    distinct = table.strings(position) if gold is table.column(position) else set()
    may_nest = table.types(position) & {list, dict} or any(map(cells.is_nested, distinct))
    if may_nest and (row := cells.first_nested(gold)) is not None:
        raise ValueError(
            f"{table.sources[row]}: {gold[row]!r:.60} is a record or a list of spans, not labels. "
            "Save a label or a list of labels in each row; for spans, a tag a word, as CoNLL has."
        )
    if (row := cells.first_broken_list(gold, distinct)) is not None:
        raise ValueError(
            f"{table.sources[row]}: {gold[row]!r:.60} is not a whole list, as other rows hold. "
            "Correct it, or save the table as JSON Lines, which keeps lists as they are."
        )
    return gold


def read_table(table: Table, request: Request) -> Examples:
    if not len(table):
        return Examples("classification")
    group = columns.by_option_or_name(table, request, "group", ())
    groups = _groups(table, group)
    if questions.holds_questions(table, request):
        return collect_questions(questions.labelled_questions(table, request, groups), request)

    taken = [*columns.by_option(table, request, "label"), *([] if group is None else [group])]
    text = texts.text_columns(table, request, taken)
    X = texts.read_texts(table, text, request)
    texts.report_empty(X, table, request)
    label = _label_columns(table, text, taken, request)
    if len(label) > 1:
        X = X if isinstance(X[0], str) else texts.checked_column(table, text[0])
        y, label_names = _indicator_labels(table, label), [table.names[i] for i in label]
        return Examples("multilabel", X, y, table.sources, groups, label_names)
    gold = _gold(table, label[0], X)
    if word_rows.holds_word_rows(table, [*text, *label], X, gold, request):
        return checked(word_rows.read_word_rows(table, [*text, *label], X, gold, groups))
    return replace(_row_examples(table, X, gold, label[0], request), groups=groups)
