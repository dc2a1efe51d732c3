"""Times the solver in turn with its baselines. run/bench starts it."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]


@dataclass(frozen=True)
class Peer:
    order: int
    cells: int
    ranks: int = 1


@dataclass(frozen=True)
class Solver:
    order: int
    cells: tuple[int, ...] = ()
    mesh_edges: int = 0  # of the curved unstructured cube, in place of a box
    ranks: int = 1
    volume: str = "weak"
    strategy: str = "waitall-both"


@dataclass(frozen=True)
class Row:
    name: str
    ours: Solver
    baseline: Union[Peer, Solver]
    target: float  # the least ratio of the baseline's cost to ours
    pairs_per_round: int = 1  # more where the target lies within the machine's noise


def cube(order: int, cells: int, **more: Any) -> Solver:
    return Solver(order, (cells,) * 3, **more)


SMALL = (4, 4, 8)
ROWS = [
    Row("box, order 4", cube(4, 16), Peer(4, 16), 2.5),
    Row("box, order 8", cube(8, 8), Peer(8, 8), 2.5),
    Row("large box, order 4", cube(4, 32), Peer(4, 32), 2.2),
    Row("box, order 4, 2 ranks", cube(4, 16, ranks=2), Peer(4, 16, 2), 2.2),
    Row("box, order 8, 2 ranks", cube(8, 8, ranks=2), Peer(8, 8, 2), 2.2),
    Row("large box, order 4, 2 ranks", cube(4, 32, ranks=2), Peer(4, 32, 2), 2.2),
    Row("curved, order 4", Solver(4, mesh_edges=6), Peer(4, 16), 1.5),
    Row("curved, order 8", Solver(8, mesh_edges=3), Peer(8, 8), 1.5),
    Row("split form, order 4", cube(4, 16, volume="split"), Peer(4, 16), 1.0),
    *(Row(f"order {order} against 4", cube(order, round(64 / order)), cube(4, 16), 1 / 1.3, 3)
      for order in (3, 5, 6, 7)),
    Row("scaling, 2 ranks against 1", Solver(4, SMALL, ranks=2, strategy="auto"),
        Solver(4, SMALL, strategy="auto"), 0.85, 7),
]


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            stdin=subprocess.DEVNULL)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def flops_per_node(run: Solver) -> float:
    """Counted from the kernel's source, with a matrix-vector product at its full 2 N per value."""
    curved, order = run.mesh_edges > 0, run.order
    volume = 3 * ((22 if curved else 10) + 10 * order)
    if run.volume == "split":
        volume = 65 + 1.5 * (order - 1) * 78
    faces = 3 / order * ((80 if curved else 60) + 20)
    return 10 + volume + faces + 15


class Bench:
    def __init__(self, build: Path, mpiexec: str, scratch: Path):
        self.build, self.mpiexec, self.scratch = build, mpiexec, scratch

    def solve(self, run: Solver, node_steps: float = 2.6e7) -> dict[str, Any]:
        case = (HERE / "wave.toml").read_text()
        settings = {"scheme.order": run.order, "scheme.volume": run.volume,
                    "halo.strategy": run.strategy, "output.dir": self.scratch / "out"}
        nodes = 262144
        if run.mesh_edges:
            mesh = json.dumps(str(self.curved_mesh(run.mesh_edges)))
            case = f"[mesh]\nfile = {mesh}\n{case[case.index('[equation]'):]}"
        else:
            settings["mesh.cells"] = list(run.cells)
            nodes = run.cells[0] * run.cells[1] * run.cells[2] * run.order**3
        settings["time.steps"] = max(20, round(node_steps / nodes))
        (self.scratch / "case.toml").write_text(case)
        summary = self.scratch / "summary.json"
        output_of(self.mpiexec, "-n", run.ranks, self.build / "bin/selvage", "run",
                  self.scratch / "case.toml", "--summary", summary,
                  *(f"--set={key}={value}" for key, value in settings.items()))
        return json.loads(summary.read_text())

    def curved_mesh(self, edges: int) -> Path:
        path = self.scratch / f"curved-{edges}.msh"
        if not path.exists():
            output_of("gmsh", "-3", "-order", 2, "-setnumber", "bend", 0.1, "-setnumber", "n",
                      edges, SOURCE / "mesh/periodic-cube.geo", "-o", path)
        return path

    def measure(self, run: Union[Peer, Solver]) -> dict[str, Any]:
        if isinstance(run, Solver):
            return self.solve(run)
        steps = 20 if run.order * run.cells <= 64 else 4
        text = output_of(HERE.parent / "dealii/dealii-euler", "--order", run.order, "--cells",
                         run.cells, "--ranks", run.ranks, "--steps", steps)
        return json.loads(text.splitlines()[-1])

    def compare(self, row: Row, rounds: int) -> None:
        pairs = [(self.measure(row.ours), self.measure(row.baseline))
                 for _ in range(rounds * row.pairs_per_round)]
        ours, theirs = ([run["ns_per_node_stage"] for run in side] for side in zip(*pairs))
        ratios = [b / a for a, b in zip(ours, theirs)]
        nodes = pairs[0][0]["mesh"]["elements"] * row.ours.order**3

        # The state and the increment are read and written, and curved metrics are read.
        metrics = 80 if row.ours.mesh_edges else 0
        held = nodes * (80 + metrics)
        peak, bandwidth = map(float, output_of(self.build / "tests/bin/bench_roofline",
                                               held // row.ours.ranks).split())
        floor = max(flops_per_node(row.ours) / peak, (160 + metrics) / bandwidth)
        verdict = "met" if statistics.median(ratios) >= row.target else "MISSED"
        print(f"| {row.name} | {nodes:,} | {spread(ours, 1)} | {spread(theirs, 1)} "
              f"| {spread(ratios, 2)} | {row.target:.2f} {verdict} "
              f"| {floor / statistics.median(ours):.0%} "
              f"of {peak:.0f} GFLOP/s, {bandwidth:.0f} GB/s "
              f"| {pairs[0][0]['simd_bits']}, {pairs[0][1]['simd_bits']} |", flush=True)

    def memory(self) -> None:
        large, tiny = (self.solve(cube(4, cells), 0)["memory"]["peak_bytes"] for cells in (32, 2))
        print(f"{(large - tiny) / 128**3:.0f} bytes per node on the large box (target: 260)")

    def mesh_loading(self) -> None:
        print(output_of(sys.executable, HERE.parent / "mesh_load/run.py", self.build), end="")
        print("(target for a million: 20 s and 1536 MiB)")

    def cold_build(self) -> None:
        start = time.perf_counter()
        output_of("env", "CCACHE_DISABLE=1", "CMAKE_BUILD_PARALLEL_LEVEL=2",
                  f"SELVAGE_BUILD={self.scratch / 'build'}", SOURCE / "run/build")
        print(f"{time.perf_counter() - start:.0f} s for a cold build on two cores (target: 600)")


def spread(values: list[float], digits: int) -> str:
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="run/bench")
    parser.add_argument("build", type=Path)
    parser.add_argument("mpiexec")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX")
    options = parser.parse_args()

    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    print("| row | nodes | ns per node per stage | baseline | ratio | target | share of roofline "
          "| SIMD bits |\n" + "| --- " * 8 + "|", flush=True)
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        bench = Bench(options.build, options.mpiexec, Path(scratch))
        for row in ROWS:
            if re.search(options.only, row.name):
                bench.compare(row, options.rounds)
        for name, action in [("memory", bench.memory), ("mesh loading", bench.mesh_loading),
                             ("cold build", bench.cold_build)]:
            if re.search(options.only, name):
                action()


if __name__ == "__main__":
    main()
