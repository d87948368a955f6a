"""The results as Markdown tables, worst ratios first."""

import math
from collections.abc import Iterator, Mapping

from benchmarks.common import print_table
from benchmarks.speed import OURS, Figures, Record
from benchmarks.speed.ratios import COMMAND_STEPS, MODEL_STEPS, READER_STEPS, peers_of, speed_ups

Results = Mapping[str, Record]
Line = dict[str, str]

_CELLS = "our time, and how many times faster that is than the peer; bold is slower"


def rounded(value: float) -> str:
    """Two significant digits, and all of those before the point."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{rounded(scale * seconds)} {unit}"


def _cell(seconds: float, ratio: float | None) -> str:
    if ratio is None:
        return duration(seconds)
    text = f"{duration(seconds)}, {rounded(ratio)}×"
    return f"**{text}**" if ratio < 1 else text


def _pair(name: str, ours: Figures, theirs: Figures, digits: int) -> str:
    return " / ".join(f"{side[name]:,.{digits}f}" for side in (ours, theirs) if name in side)


def _comparisons(results: Results, steps: tuple[str, ...]) -> list[tuple[Line, Figures, Figures]]:
    """A line for each row and peer, with both sides' figures. Rows without a peer come last."""
    lines = []
    for name, record in results.items():
        ours = record["sides"].get(OURS, {})
        if not ours.keys() & set(steps):
            continue
        for peer, theirs in (peers_of(record) or {f"none: {record['no peer']}": {}}).items():
            ratios = speed_ups(ours, theirs, steps)
            line = {"row": name, "peer": peer} | {
                step.removeprefix("CLI "): _cell(ours[step], ratios.get(step))
                if step in ours
                else ""
                for step in steps
            }
            lines.append((min(ratios.values(), default=math.inf), line, ours, theirs))
    return [found[1:] for found in sorted(lines, key=lambda found: found[0])]


def _models(results: Results) -> Iterator[Line]:
    for line, ours, theirs in _comparisons(results, MODEL_STEPS):
        yield line | {
            "fit MB, ours / peer": _pair("memory", ours, theirs, 0),
            "score, ours / peer": _pair("score", ours, theirs, 1),
        }


def _commands(results: Results) -> Iterator[Line]:
    for line, _, theirs in _comparisons(results, COMMAND_STEPS):
        yield line if COMMAND_STEPS[0] in theirs else line | {"peer": "none"}


def _readers(results: Results) -> Iterator[Line]:
    for line, ours, theirs in _comparisons(results, READER_STEPS):
        commands = (ours[step.replace("read", "CLI datasets")] for step in READER_STEPS)
        yield line | {
            "large is": results[line["row"]]["large"],
            "MB, ours / peer": _pair("memory", ours, theirs, 0),
            "`samesplit datasets`": " / ".join(map(duration, commands)),
        }


def _inputs(results: Results) -> Iterator[Line]:
    users: dict[tuple[str, str], list[str]] = {}
    for name, record in results.items():
        if "data" in record:
            users.setdefault((record["data"], record["large"]), []).append(name)
    for (data, large), names in users.items():
        yield {"data": data, "large: train / test examples": large, "rows": ", ".join(names)}


def _startups(results: Results) -> Iterator[Line]:
    for name, record in results.items():
        if "command" in record:
            ours = record["sides"][OURS]
            imports = (
                f"`{code}`: {duration(f['start-up'])}" for code, f in peers_of(record).items()
            )
            yield {
                "row": name,
                "command": f"`{record['command']}`",
                "time": duration(ours["start-up"]),
                "first run ever": duration(ours["first run"]) if "first run" in ours else "",
                "the peer's imports alone": "".join(imports),
            }


def _growths(results: Results) -> list[Line]:
    lines = []
    for name, record in results.items():
        usual, tenfold = (record["sides"].get(size, {}) for size in ("1x", "10x"))
        for step in sorted((usual.keys() & tenfold.keys()) - {"error"}):
            (seconds, megabytes), (more_seconds, more_megabytes) = usual[step], tenfold[step]
            # Less than a megabyte is noise.
            growths = more_seconds / seconds, max(more_megabytes, 1) / max(megabytes, 1)
            line = {
                "row": name,
                "step": step,
                "usual input": record["usual"],
                "distinct words": "{:,} to {:,}".format(*record["distinct words"]),
                "time": f"{duration(seconds)} to {duration(more_seconds)}",
                "time grows": f"{growths[0]:.1f}×",
                "MB added": f"{megabytes:,.0f} to {more_megabytes:,.0f}",
                "memory grows": f"{growths[1]:.1f}×",
            }
            lines.append((max(growths), line))
    return [line for _, line in sorted(lines, key=lambda found: -found[0])]


def failures(results: Results) -> list[Line]:
    return [
        {"row": name, "side": side, "error": figures["error"]}
        for name, record in results.items()
        for side, figures in record["sides"].items()
        if "error" in figures
    ]


def print_tables(results: Results) -> None:
    tables = {
        f"Estimators in Python: {_CELLS}": _models,
        "The same through the command line, without start-up, beside a script": _commands,
        "Their data": _inputs,
        f"Readers: {_CELLS}": _readers,
        "Start-up: whole processes, on the bundled samples or one line": _startups,
        "Ten times the usual input": _growths,
        "Failures": failures,
    }
    for title, lines_of in tables.items():
        if lines := list(lines_of(results)):
            print_table(title, lines)
