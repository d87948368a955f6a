"""Time every estimator and reader beside its peers, on one thread.

Prints the tables of the rows that it measures. With --stored it measures nothing, and prints those
of an earlier run.
"""

import argparse
import itertools
import os
from pathlib import Path

THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("RAYON_NUM_THREADS", "POLARS_MAX_THREADS"),
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="parts or rows; by default all parts but scale")
    parser.add_argument("--list", action="store_true", help="list the parts and their rows")
    parser.add_argument("--stored", action="store_true", help="print stored results")
    parser.add_argument(
        "--json", type=Path, default=Path("build/speed.json"), help="the results file to update"
    )
    parser.add_argument("--chart", type=Path, help="draw all stored results to this image file")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    os.environ.update(dict.fromkeys(THREAD_COUNTS, "1"))  # before any library starts its threads
    from benchmarks.speed import chart, running, tables

    if options.list:
        for part, its_rows in itertools.groupby(running.ROWS, running.part_of):
            print(part, *(row.id for row in its_rows), sep="\n  ")
        return
    rows = running.choose(options.names)
    if not options.stored:
        running.run(rows, options.json)
    results = running.read_results(options.json)
    shown = results
    if options.names or not options.stored:
        shown = {row.id: results[row.id] for row in rows if row.id in results}
    tables.print_tables(shown)
    if options.chart:
        chart.draw_chart(results, options.chart)
    if failures := tables.failures(shown):
        raise SystemExit(f"{len(failures)} measurements failed.")


if __name__ == "__main__":
    main()
