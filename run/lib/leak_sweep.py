"""The leak at orders 1 to 3, with and without its cure, from both front ends."""

import csv
import itertools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from campaign import HUNG, ROOT, Job, Library, read_json, settings, table

POOL_VARIABLE = "OMPI_MCA_pml_ob1_free_list_max"
OPEN_MPI_POOL = 1 << 17
MPICH_POOL = 1 << 18  # built into MPICH 4.0
EXCHANGES_PER_STEP = 5

FRONT_ENDS = {"C++": "selvage", "Fortran": "selvage-fortran"}
STRATEGIES = ["naive", "waitall-both"]
ORDERS = [1, 2, 3]


@dataclass
class Run:
    front_end: str
    strategy: str
    order: int
    job: Job
    findings: list[dict[str, str]]

    def outcome(self) -> str:
        if self.job.code == 0:
            return f"finished {self.job.summary['halo']['exchanges']:,} exchanges"
        ending = "hung" if self.job.code == HUNG else "aborted"
        message = self.findings[0]["message"] if self.findings else ""
        return f"{ending} at exchange {exchange_in(message) or '?'}"

    def warning(self) -> str:
        details = re.search(r"warning: request-leak, .*\n(.*)", self.job.output)
        return exchange_in(details[1]) if details else ""

    def is_sound(self) -> bool:
        if self.strategy == "naive":
            return bool(self.findings) and self.findings[0]["kind"] == "request-leak"
        return self.job.code == 0 and not self.findings

    def trace(self, column: str) -> list[int]:
        path = self.job.folder / "trace.csv"
        lines = path.read_text().splitlines() if path.exists() else []
        return [int(row[column]) for row in csv.DictReader(lines)]


def exchange_in(message: str) -> str:
    """The recorder counts steps and stages from 1."""
    place = re.search(r"step (\d+), stage (\d+)", message)
    return f"{(int(place[1]) - 1) * EXCHANGES_PER_STEP + int(place[2]):,}" if place else ""


def diagnose(library: Library, job: Job) -> list[dict[str, str]]:
    """A run with no fault leaves no records, and so no findings."""
    summary = job.folder / "diagnosis.json"
    subprocess.run([library.programs / "selvage", "diagnose", job.folder / "leak.out" / "records",
                    "--summary", summary], capture_output=True, env=library.environment)
    return list(read_json(summary).get("findings", []))


def plot(runs: list[Run], title: str, path: Path) -> str:
    try:
        from matplotlib.figure import Figure  # type: ignore
    except ImportError:
        return "There is no plot, since matplotlib is missing; each run's trace.csv has the data."
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(2, len(FRONT_ENDS), sharex=True, sharey="row")
    for (requests, memory), front_end in zip(panels.T, FRONT_ENDS):
        requests.set_title(front_end)
        memory.set_xlabel("thousands of exchanges")
        for run in (run for run in runs if run.front_end == front_end):
            # Lines that coincide stay apart by their widths.
            style = {"color": f"C{run.order - 1}", "linewidth": 5.5 - 1.5 * run.order,
                     "linestyle": "-" if run.strategy == "naive" else ":",
                     "marker": "X" if run.job.code != 0 else "", "markevery": [-1],
                     "markersize": 15 - 2 * run.order}
            exchanges = [count / 1000 for count in run.trace("exchanges")]
            requests.plot(exchanges, run.trace("open_requests"), **style,
                          label=f"{run.strategy}, order {run.order}")
            memory.plot(exchanges, [size / 2**20 for size in run.trace("resident_bytes")], **style)
    panels[0][0].set_ylabel("open requests on rank 0")
    panels[1][0].set_ylabel("resident memory of rank 0, MiB")
    panels[1][0].set_ylim(bottom=0)
    panels[0][0].legend(title="a cross marks a hang or abort", fontsize="small")
    figure.savefig(path)
    return f"Open requests and memory against iteration: {path}"


def sweep(library: Library, ranks: Optional[int], open_mpi_pool: int) -> tuple[str, bool]:
    """Returns the report, and whether every leak was diagnosed and every cured run finished."""
    # Order 1 stays below the size from which the library's sends leak, and order 2 is above it.
    faces = 16 if library.open_mpi else 300
    ranks = ranks or (2 if library.open_mpi else 3)
    neighbours = min(ranks - 1, 2)
    pool = open_mpi_pool if library.open_mpi else MPICH_POOL
    environment = {POOL_VARIABLE: str(pool)} if library.open_mpi else {}
    # The pool is empty at exchange 131,072 of 200,000, or in that proportion.
    steps = pool // neighbours * 200_000 // OPEN_MPI_POOL // EXCHANGES_PER_STEP
    ring = {"mesh.cells": [faces * neighbours // 2, ranks], "time.steps": steps,
            "watch.timeout": 5}

    runs = []
    for front_end, strategy, order in itertools.product(FRONT_ENDS, STRATEGIES, ORDERS):
        print(f"Running {strategy} at order {order} from {front_end}")
        program = FRONT_ENDS[front_end]
        job = library.launch(
            f"sweep/{program}-{strategy}-{order}", ranks,
            ["run", str(ROOT / "inputs" / "leak.toml"), "--trace", "trace.csv",
             *settings({**ring, "halo.strategy": strategy, "scheme.order": order})],
            program, environment)
        runs.append(Run(front_end, strategy, order, job, diagnose(library, job)))

    title = f"{library.name}, {ranks} ranks, {faces} faces per neighbour, " + (
        f"{POOL_VARIABLE}={pool}" if library.open_mpi else "no tuning")
    rows = [[run.front_end, run.strategy, str(run.order), str(run.order * 2 * faces * 8),
             run.outcome(), run.warning(),
             (run.findings[0]["kind"] if run.findings else "none")
             + ("" if run.is_sound() else " (NOT AS EXPECTED)")] for run in runs]
    heading = ["front end", "strategy", "order", "bytes", "observed", "warned at", "diagnosis"]
    plotted = plot(runs, title, library.folder / "leak.svg")
    return f"{title}\n\n{table(heading, rows)}\n{plotted}\n", all(run.is_sound() for run in runs)
