#!/usr/bin/env python3
"""Measures what the recorder costs: per MPI call, in memory, and on a step of the solver."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--pairs", type=int, default=30, help="of solver runs; 0 for none")
    arguments = parser.parse_args()
    selvage = arguments.build.resolve() / "bin" / "selvage"
    bench = arguments.build.resolve() / "tests" / "bin" / "bench_watch"

    with tempfile.TemporaryDirectory() as folder:
        def launch(ranks: int, *command: object) -> str:
            words = [arguments.mpiexec, "-n", str(ranks), *map(str, command)]
            return subprocess.run(words, cwd=folder, check=True, capture_output=True,
                                  text=True).stdout

        def step_time(enabled: str) -> float:
            """3D Euler at order 4, with 512 cells on each of two ranks."""
            settings = ("mesh.cells=[16,8,8]", "scheme.order=4", 'scheme.volume="weak"',
                        'scheme.flux="rusanov"', "time.steps=60", f"watch.enabled={enabled}")
            launch(2, selvage, "run", SOURCE / "inputs" / "taylor-green.toml", "--summary",
                   "run.json", *(word for setting in settings for word in ("--set", setting)))
            return float(json.loads(Path(folder, "run.json").read_text())["ns_per_node_stage"])

        print(launch(1, selvage, "watch", "--", bench, "time"), end="")
        for job, options in (("sound", []), ("leak", []), ("tags", ["--strict"]), ("paths", [])):
            watched = int(launch(1, selvage, "watch", *options, "--", bench, job))
            added = (watched - int(launch(1, bench, job))) / 1024
            print(f"Memory, {' '.join([job, *options]):15} {added:6.1f} MiB added")
        if arguments.pairs > 1:
            pairs = [(step_time("true"), step_time("false")) for _ in range(arguments.pairs)]
            low, median, high = statistics.quantiles(on / off for on, off in pairs)
            best_on, best_off = map(min, zip(*pairs))
            print(f"Solver step, recorder on over off: median {median:.4f}, quartiles {low:.4f} "
                  f"and {high:.4f}; fastest runs {best_on:.2f} and {best_off:.2f} ns per node")


if __name__ == "__main__":
    main()
