"""How many times faster we are than a peer: its seconds over ours."""

from benchmarks.speed import OURS, Figures, Record

MODEL_STEPS = (
    *("fit small", "fit large"),
    *("predict one", "predict small", "predict large"),
    *("save", "load"),
)
COMMAND_STEPS = (
    *("CLI train small", "CLI train large"),
    *("CLI predict one", "CLI predict small", "CLI predict large"),
)
READER_STEPS = ("read one", "read small", "read large")


def peers_of(record: Record) -> dict[str, Figures]:
    return {name: figures for name, figures in record["sides"].items() if name != OURS}


def speed_ups(ours: Figures, theirs: Figures, steps: tuple[str, ...]) -> dict[str, float]:
    return {step: theirs[step] / ours[step] for step in steps if step in ours and step in theirs}


def against_the_fastest(record: Record) -> dict[str, float]:
    """For each step, the speed-up over whichever peer is fastest at it."""
    ours = record["sides"].get(OURS, {})
    least: dict[str, float] = {}
    for theirs in peers_of(record).values():
        ratios = speed_ups(ours, theirs, MODEL_STEPS + COMMAND_STEPS + READER_STEPS)
        least |= {step: min(ratio, least.get(step, ratio)) for step, ratio in ratios.items()}
    return least
