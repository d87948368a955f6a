"""Errors, warnings and notes, each as one line on stderr."""

import re
import sys
from pathlib import Path

from samesplit.cli.options import CORPUS, RULES, SPLITS

# The kinds of error whose message is written for users.
EXPLAINED = (ValueError, TypeError, OSError, ImportError, RuntimeError)

_FLAGS = [*CORPUS, *SPLITS, *RULES, "cv", "metric", "reference", "seeds", "trials", "size_penalty"]
_QUOTED = r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")(?!\w)"""
_WORD_END = r"(?=[.,;:)]*(?:\s|$))"
_VALUE = rf"""(?=["'\[]|(?:-?\d+(?:\.\d+)?|FOLDER){_WORD_END})"""
_KEYWORD = rf"(?<![^\s(])({'|'.join(_FLAGS)})=(?:(True|False|){_WORD_END}|{_VALUE})"


def in_flag_terms(message: str) -> str:
    """Rewrite the `name=value` of a library's message as the flag that does the same.

    The user's own text stays as it is: what stands in quotes, what was typed on the command line,
    and a file such as ``label=1.csv``, since only a whole word with a Python value is an option.
    """

    def flag(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name = match[1].replace("_", "-")
        return {None: f"--{name} ", "False": f"--no-{name}"}.get(match[2], f"--{name}")

    typed = (part for word in sys.argv[1:] for part in Path(word).parts if "=" in part)
    return re.sub("|".join([_QUOTED, *map(re.escape, typed), _KEYWORD]), flag, message)


def describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"Out of memory. Try less data or a smaller model. {error}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, EXPLAINED) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error!s:.300} (SAMESPLIT_DEBUG=1 shows where.)"


def say(kind: str, message: object) -> None:
    from samesplit.report.wording import printable

    line = printable(" ".join(part.strip() for part in str(message).split("\n")))
    print(f"samesplit: {kind}: {in_flag_terms(line)}".rstrip(), file=sys.stderr)
