"""Starts programs for the tests as a user would, each under a time limit."""

import json
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SHARED = SOURCE.parent / "shared"
BUILD = Path(os.environ["SELVAGE_TEST_BUILD"])
MPIEXEC = os.environ["SELVAGE_TEST_MPIEXEC"]
SELVAGE = BUILD / "bin" / "selvage"
SELVAGE_FORTRAN = BUILD / "bin" / "selvage-fortran"
TEST_PROGRAMS = BUILD / "tests" / "bin"
SANITIZED = "SELVAGE_TEST_SANITIZED" in os.environ

_version = subprocess.run([MPIEXEC, "--version"], capture_output=True, text=True).stdout
OPEN_MPI = "open-mpi" in _version.lower()


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    summary: dict = None

    def ok(self):
        assert self.code == 0, f"exit {self.code}\n{self.stdout}\n{self.stderr}"
        return self


def start(*command, cwd, ranks=None, env=None):
    """Starts the command, under mpiexec if `ranks` is given, and returns the process."""
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    return subprocess.Popen(
        [str(word) for word in (*launcher, *command)], cwd=cwd, env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        text=True, errors="replace")


def finish(process, timeout=120):
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.terminate()  # mpiexec passes this on to its ranks
        stdout, stderr = process.communicate(timeout=20)
        raise AssertionError(f"{process.args} took over {timeout} s\n{stdout}\n{stderr}") from None
    return Result(process.returncode, stdout, stderr)


def wait_until(condition, process):
    """Fails if the process ends first, or after 100 s."""
    deadline = time.monotonic() + 100
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, finish(process, 1)
        time.sleep(0.001)


def descendants(pid):
    children = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # a thread may have just ended
            children += map(int, (task / "children").read_text().split())
    return children + [deeper for child in children for deeper in descendants(child)]


def ranks_of(job, program=SELVAGE):
    return [pid for pid in descendants(job.pid) if Path(f"/proc/{pid}/exe").samefile(program)]


def signal_all(pids, number):
    """Once the first has died, the launcher may end the others before their turn."""
    first, *others = pids
    os.kill(first, number)
    for pid in others:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def run(*command, cwd, ranks=None, env=None, timeout=120):
    return finish(start(*command, cwd=cwd, ranks=ranks, env=env), timeout)


def selvage(*arguments, cwd, settings=None, program=SELVAGE, **options):
    """Runs a command with --summary, and with --set for each of `settings`."""
    summary = Path(cwd) / "summary.json"
    summary.unlink(missing_ok=True)
    sets = [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]
    result = run(program, *arguments, *sets, "--summary", summary, cwd=cwd, **options)
    result.summary = json.loads(summary.read_text()) if summary.exists() else None
    return result
