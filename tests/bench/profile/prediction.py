#!/usr/bin/env python3
"""Holds `compare DIR` against what two programs take, and what they save once rewritten."""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[3]
PROGRAMS = ["jacobi 256 32", "jacobi 2048 16", "unstructured 8000 300", "unstructured 20000 2000"]


class Trial(NamedTuple):
    """In microseconds for each exchange."""

    strategy: str
    mean_in_program: float
    least_in_program: float
    recorded: float
    predicted: float
    saved: float


def trial(build: Path, launcher: list[str], program: str) -> Trial:
    name, *sizes = program.split()
    command = [build / "tests" / "bin" / f"bench_{name}", *sizes]
    selvage = build / "bin" / "selvage"
    with tempfile.TemporaryDirectory() as folder:
        def launch(*words: object) -> str:
            return subprocess.run([*launcher, *map(str, words)], cwd=folder, check=True,
                                  capture_output=True, text=True).stdout

        launch(selvage, "watch", "--profile", "--dir", "records", "--", *command)
        launch(selvage, "compare", "records", "--sizes", "none", "--seconds", 0.3, "-o", "run")
        run = json.loads(Path(folder, "run.json").read_text())
        saving = run["saving"]
        step, rewritten, mean, least = map(float, launch(*command, saving["strategy"]).split())
    return Trial(saving["strategy"], mean, least, run["strategies"][0]["exchange_us"],
                 1e6 * saving["seconds"] / run["recording"]["count"], step - rewritten)


def report(program: str, trials: list[Trial]) -> None:
    print(f"{program}, with {', '.join(sorted({one.strategy for one in trials}))}")
    for over, under in (("recorded", "mean_in_program"), ("recorded", "least_in_program"),
                        ("saved", "predicted")):
        pairs = [(getattr(one, over), getattr(one, under)) for one in trials]
        low, median, high = statistics.quantiles(a / b if b else math.inf for a, b in pairs)
        times = " / ".join(f"{statistics.median(column):.2f}" for column in zip(*pairs))
        print(f"  {over + ' / ' + under:28}{median:.2f}, quartiles {low:.2f} and {high:.2f}; "
              f"medians {times} microseconds", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--mpiexec", default="mpiexec -n 2 --bind-to core")
    parser.add_argument("--trials", type=int, default=9, help="at least 2")
    arguments = parser.parse_args()
    for program in arguments.programs:
        report(program, [trial(arguments.build.resolve(), arguments.mpiexec.split(), program)
                         for _ in range(arguments.trials)])


if __name__ == "__main__":
    main()
