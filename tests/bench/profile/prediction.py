#!/usr/bin/env python3
"""Holds `compare DIR` against what two programs take, and what they save when they are rewritten."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PROGRAMS = ["jacobi 256 32", "jacobi 2048 16", "unstructured 8000 300", "unstructured 20000 2000"]


def trial(build: Path, launcher: list[str], program: str) -> tuple[str, list[float]]:
    """The advice, and microseconds: the exchange, its transfer in the profile, `recorded`,
    and the savings predicted and made."""
    name, *sizes = program.split()
    command = [build / "tests" / "bin" / f"bench_{name}", *sizes]
    selvage = build / "bin" / "selvage"
    with tempfile.TemporaryDirectory() as folder:
        def launch(*words: object) -> str:
            return subprocess.run([*launcher, *map(str, words)], cwd=folder, check=True,
                                  capture_output=True, text=True).stdout

        launch(selvage, "watch", "--profile", "--dir", "records", "--", *command)
        launch(selvage, "compare", "records", "--sizes", "none", "--seconds", 1, "-o", "run")
        run = json.loads(Path(folder, "run.json").read_text())
        saving = run["saving"]
        step, rewritten_step, exchange = map(float, launch(*command, saving["strategy"]).split())
    profiled = run["recording"]
    transfer = (profiled["exchange_seconds"] - profiled["waiting_seconds"]) / profiled["count"]
    return saving["strategy"], [exchange, 1e6 * transfer, run["strategies"][0]["exchange_us"],
                                1e6 * saving["seconds"] / run["recording"]["count"],
                                step - rewritten_step]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--mpiexec", default="mpiexec -n 2 --bind-to core")
    parser.add_argument("--trials", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{'medians, in microseconds':25}{'exchange':>10}{'transfer':>10}{'recorded':>10}"
          f"{'predicted':>10}{'saved':>10}  with")
    for program in arguments.programs:
        advice, times = zip(*(trial(arguments.build.resolve(), arguments.mpiexec.split(), program)
                              for _ in range(arguments.trials)))
        medians = "".join(f"{statistics.median(column):10.2f}" for column in zip(*times))
        print(f"{program:25}{medians}  {', '.join(sorted(set(advice)))}", flush=True)


if __name__ == "__main__":
    main()
