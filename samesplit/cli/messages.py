"""Errors, warnings and notes, each as one line on stderr."""

import re
import sys

from samesplit.cli.options import CORPUS, RULES, SPLITS

# The kinds of error whose message is written for users.
EXPLAINED = (ValueError, TypeError, OSError, ImportError, RuntimeError)

_FLAGS = [*CORPUS, *SPLITS, *RULES, "cv", "metric", "reference", "seeds", "trials", "size_penalty"]
_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)"""
_KEYWORD = rf"""(?<![\w./\\-])({"|".join(_FLAGS)})=(True|False|(?=[\w"'\[-]))?"""


def in_flag_terms(message: str) -> str:
    """Rewrite the `name=value` of a library's message as the flag that does the same.

    What stands in quotes or in a path is the user's own text, and stays as it is.
    """

    def flag(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name, value = match[1].replace("_", "-"), match[2]
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        return f"--{name} " if value is not None else f"--{name}"

    return re.sub(f"{_QUOTED}|{_KEYWORD}", flag, message)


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
