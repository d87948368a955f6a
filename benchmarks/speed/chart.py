"""One chart of every speed-up."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.speed import Record
from benchmarks.speed.ratios import against_the_fastest, peers_of

# Each panel's steps begin with one of these.
PANELS = {
    "fit": ("fit",),
    "predict, or read": ("predict", "read"),
    "save and load": ("save", "load"),
    "command line: train": ("CLI train",),
    "command line: predict": ("CLI predict",),
}
# By a step's last word: its label, marker, colour, and a shift that keeps equal marks apart.
MARKS = {
    "one": ("one example", "^", "#E69F00", -0.2),
    "small": ("100 examples", "s", "#56B4E9", 0),
    "large": ("large input", "o", "#08306B", 0.2),
    "save": ("save", "v", "#009E73", -0.1),
    "load": ("load", "D", "#CC79A7", 0.1),
}


def draw_chart(results: Mapping[str, Record], path: Path) -> None:
    """A line for each row that has a peer, and a mark for each of its steps."""
    from matplotlib.figure import Figure

    rows = {name: found for name, r in results.items() if (found := against_the_fastest(r))}
    if not rows:
        raise SystemExit("No row with a peer has been measured, so there is nothing to draw.")
    ratios = [ratio for found in rows.values() for ratio in found.values()]
    low, high = min(*ratios, 0.5) / 1.5, max(*ratios, 10) * 1.5
    figure = Figure(figsize=(12, 1.6 + 0.25 * len(rows)), layout="constrained")
    panels, handles = figure.subplots(1, len(PANELS), sharex=True, sharey=True), {}
    for axes, (title, beginnings) in zip(panels, PANELS.items(), strict=True):
        for line, found in enumerate(rows.values()):
            for step in (step for step in found if step.startswith(beginnings)):
                label, marker, color, shift = MARKS[step.split()[-1]]
                (handles[label],) = axes.plot(
                    found[step], line + shift, marker, color=color, ms=4.5
                )
        axes.set(xscale="log", xlim=(low, high), ylim=(len(rows) - 0.5, -0.5))
        axes.set_title(title, fontsize=10)
        axes.axvspan(low, 1, color="#FBE9E7", zorder=0)
        axes.axvline(1, color="black", linewidth=1, zorder=1.8)
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.grid(color="#E0E0E0", linewidth=0.5)
        axes.tick_params(which="both", length=0, labelsize=9)
    names = [f"{name} ({' or '.join(peers_of(results[name]))})" for name in rows]
    panels[0].set_yticks(range(len(rows)), names)
    labels = [label for label, *_ in MARKS.values() if label in handles]
    marks = [handles[label] for label in labels]
    figure.legend(marks, labels, loc="outside lower center", ncols=len(labels))
    figure.suptitle("How many times faster than the fastest peer, on one thread (shaded: slower)")
    figure.savefig(path, dpi=110)
