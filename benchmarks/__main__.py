"""Runs the benchmarks and prints their table."""

import argparse
import shlex
import sys
from collections.abc import Callable

from benchmarks import commands, daemonset, forecasts, growth, rollout, round_trips
from benchmarks.figures import Figure, table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="which to run; all by default")
    parser.add_argument(
        "--manager",
        type=shlex.split,
        default=[],
        help="a command that installs kruise-manager in the cluster of $KUBECONFIG and runs it in the foreground",
    )
    arguments = parser.parse_args()
    benchmarks: dict[str, Callable[[], list[Figure]]] = {
        "round-trips": round_trips.figures,
        "bytes": round_trips.byte_figures,
        "exit": round_trips.exit_figures,
        "rollout": lambda: rollout.figures(arguments.manager),
        "status": commands.status_figures,
        "start": commands.start_figures,
        "forecasts": forecasts.figures,
        "growth": growth.figures,
        "daemonset": daemonset.figures,
    }
    if unknown := set(arguments.names) - benchmarks.keys():
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(benchmarks)}")
    figures = []
    for name in arguments.names or benchmarks:
        print(f"Measuring: {name}", file=sys.stderr)
        figures += benchmarks[name]()
    print(table(figures))


if __name__ == "__main__":
    main()
