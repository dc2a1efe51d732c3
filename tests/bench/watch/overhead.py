#!/usr/bin/env python3
"""Measures what the recorder costs: per MPI call, in memory, and in whole programs."""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]


@dataclass
class Bench:
    build: Path
    mpiexec: str
    folder: Path

    def launch(self, ranks: int, *command: object, watch: list[str] | None = None) -> str:
        recorder = [] if watch is None else [self.build / "bin/selvage", "watch", *watch, "--"]
        words = [self.mpiexec, "-n", ranks, *recorder, *command]
        return subprocess.run([str(word) for word in words], cwd=self.folder, check=True,
                              capture_output=True, text=True).stdout

    def calls(self) -> None:
        program = self.build / "tests/bin/bench_watch"
        print(self.launch(1, program, "time", watch=[]), end="")
        for job, options in (("sound", []), ("leak", []), ("tags", ["--strict"]), ("paths", [])):
            watched = int(self.launch(1, program, job, watch=options))
            added = (watched - int(self.launch(1, program, job))) / 1024
            print(f"Memory, {' '.join([job, *options]):15} {added:6.1f} MiB added")

    def solver(self, watched: bool) -> float:
        """3D Euler at order 4, with 512 cells on each of two ranks."""
        settings = ("mesh.cells=[16,8,8]", "scheme.order=4", "scheme.volume=weak",
                    "scheme.flux=rusanov", "time.steps=60", f"watch.enabled={str(watched).lower()}")
        self.launch(2, self.build / "bin/selvage", "run", SOURCE / "inputs/taylor-green.toml",
                    "--overwrite", "--summary", "run.json", *(f"--set={one}" for one in settings))
        return float(json.loads((self.folder / "run.json").read_text())["loop_seconds"])

    def lammps(self, watched: bool) -> float:
        output = self.launch(2, "lmp", "-in", HERE / "melt.in", "-log", "none",
                             watch=[] if watched else None)
        return float(re.findall(r"Loop time of (\S+)", output)[0])

    def hpcc(self, watched: bool) -> float:
        """The whole job, on a grid of 1 by 2 ranks."""
        text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
        text = re.sub(r"^\d+( +Ps)", r"1\1", text.replace("\n1000 ", "\n2000 "), flags=re.M)
        (self.folder / "hpccinf.txt").write_text(text)
        start = time.perf_counter()
        self.launch(2, "hpcc", watch=[] if watched else None)
        return time.perf_counter() - start


def compare(name: str, seconds: Callable[[bool], float], pairs: int) -> None:
    times: dict[bool, list[float]] = {True: [], False: []}
    for pair in range(pairs):
        for watched in (pair % 2 == 0, pair % 2 == 1):
            times[watched].append(seconds(watched))
    low, median, high = statistics.quantiles(on / off for on, off in zip(times[True], times[False]))
    print(f"{name}, recorder on over off: median {median:.3f}, quartiles {low:.3f} and {high:.3f}; "
          f"fastest runs {min(times[True]):.3f} and {min(times[False]):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["calls", "solver", "lammps", "hpcc"])
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--pairs", type=int, default=20, help="of runs of each program")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.build.resolve(), arguments.mpiexec, Path(folder))
        programs = {"solver": bench.solver, "lammps": bench.lammps, "hpcc": bench.hpcc}
        for part in arguments.parts:
            if part == "calls":
                bench.calls()
            elif part == "solver" or shutil.which({"lammps": "lmp"}.get(part, part)):
                compare(part, programs[part], arguments.pairs)
            else:
                print(f"{part} is not installed")


if __name__ == "__main__":
    main()
