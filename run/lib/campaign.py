"""What run/failures and run/soak share: options, launching on one MPI library, and tables."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, NoReturn, Optional

ROOT = Path(__file__).resolve().parents[2]
HUNG = 3  # the exit code of a job that the recorder stopped


def fail(message: str) -> NoReturn:
    print(f"{Path(sys.argv[0]).stem}: {message}", file=sys.stderr)
    sys.exit(2)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return int(text)


def common_options(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"run/{name}", f"see run/{name} --help", allow_abbrev=False)
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--cores", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--mpiexec", help=argparse.SUPPRESS)
    parser.add_argument("--dir", type=Path, default=ROOT / f"{name}.out")
    parser.add_argument("--launcher", type=shlex.split)
    parser.add_argument("--intel-mpi", type=Path)
    parser.add_argument("--no-build", action="store_true")
    return parser


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the job did not come as far as writing the file."""
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError):
        return {}


def settings(values: dict[str, object]) -> list[str]:
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]


@dataclass
class Job:
    """A job that has ended. Its folder holds output.txt and whatever it wrote."""

    folder: Path
    code: int
    output: str
    summary: dict[str, Any]


class Library:
    """Launches the build's programs on its MPI library, each job in a fresh folder."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.programs: Path = options.build / "bin"
        if not (self.programs / "selvage").exists():
            fail(f"{self.programs}/selvage has not been built")
        self.launcher: list[str] = [options.mpiexec]
        self.environment = dict(os.environ)
        self.scratch = tempfile.TemporaryDirectory()
        if options.intel_mpi:
            self.use_intel_runtime(options.intel_mpi.resolve())
        self.launcher = options.launcher or self.launcher

        self.folder: Path = options.dir.resolve()
        check = self.launch("check-mpi", 2, ["check-mpi"])
        if "library" not in check.summary:
            fail(f"selvage check-mpi does not run:\n{check.output}")
        self.name: str = check.summary["library"]
        if options.intel_mpi and "Intel" not in self.name:
            fail(f"the build runs on {self.name}; --intel-mpi needs SELVAGE_MPI=mpich")
        self.open_mpi = self.name.startswith("Open MPI")
        self.verdicts: dict[str, str] = check.summary["strategies"]
        self.folder /= re.sub(r"[^a-z0-9.]+", "-", self.name.lower()).strip("-")
        shutil.rmtree(check.folder)

    def use_intel_runtime(self, prefix: Path) -> None:
        """It has MPICH's binary interface, but not the file names that Debian gives MPICH."""
        libraries = prefix / "lib"
        if not (libraries / "libmpi.so.12").exists():
            fail(f"--intel-mpi: there is no {libraries}/libmpi.so.12")
        links = Path(self.scratch.name)
        (links / "libmpich.so.12").symlink_to(libraries / "libmpi.so.12")
        (links / "libmpichfort.so.12").symlink_to(libraries / "libmpifort.so.12")
        self.launcher = [str(prefix / "bin" / "mpiexec")]
        self.environment.update(
            I_MPI_ROOT=str(prefix), FI_PROVIDER_PATH=str(libraries),
            LD_LIBRARY_PATH=f"{links}:{libraries}")

    def launch(self, name: str, ranks: int, arguments: list[str], program: str = "selvage",
               environment: Optional[dict[str, str]] = None) -> Job:
        """Needs no time limit, since the recorder stops a job that hangs."""
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = [*self.launcher, "-n", str(ranks), str(self.programs / program), *arguments,
                   "--summary", "summary.json"]
        log = folder / "output.txt"
        with log.open("w") as output:
            print("$", shlex.join(command), file=output, flush=True)
            code = subprocess.run(
                command, cwd=folder, env={**self.environment, **(environment or {})},
                stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode
        return Job(folder, code, log.read_text(errors="replace"),
                   read_json(folder / "summary.json"))


def table(heading: list[str], rows: list[list[str]]) -> str:
    """In Markdown, aligned for a terminal."""
    widths = [max(map(len, column)) for column in zip(heading, *rows)]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |\n"
        for line in lines)


def run_main(main: Callable[[], bool]) -> NoReturn:
    """Exits 0 if all went as it should, and 1 if not."""
    try:
        sys.exit(0 if main() else 1)
    except OSError as error:
        fail(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
