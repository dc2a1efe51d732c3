"""Runs the known failures and their cures; run/failures describes the options."""

import re

from campaign import HUNG, Job, Library, common_options, fail, positive, run_main, table
from leak_sweep import OPEN_MPI_POOL, sweep

# For each: the symptom that users report, and the finding that has to come first.
FAILURES = {
    "leak": ("late hang or abort", "request-leak"),
    "overwrite": ("wrong halos", "buffer-reuse"),
    "collective-order": ("hang", "collective-mismatch"),
    "cancelled-send": ("hang", "cancelled-send"),
    "chunk-order": ("misplaced chunks", "tag-race"),
    "eager-limit": ("hang", "deadlock"),
}


def said(job: Job, label: str) -> str:
    line = re.search(rf"^{label} +(.*)", job.output, re.MULTILINE)
    return line[1] if line else ""


def observed(job: Job) -> str:
    if ending := said(job, "Observed"):
        return ("no symptom: " if "did not show the symptom" in job.output else "") + ending
    calls = dict.fromkeys(re.findall(r"MPI_\w+", " ".join(job.summary.get("states", []))))
    ending = "hung" if job.code == HUNG else f"aborted (exit {job.code})"
    return f"{ending} in {', '.join(calls)}" if calls else ending


def kinds(job: Job) -> list[str]:
    return list(dict.fromkeys(finding["kind"] for finding in job.summary.get("findings", [])))


def is_diagnosed(job: Job, kind: str) -> bool:
    # A library that buffers every send never deadlocks, and the recorder then says why not.
    if kind == "deadlock" and said(job, "Observed"):
        kind = "unsafe-send"
    return job.code != 0 and kinds(job)[:1] == [kind]


def main() -> bool:
    parser = common_options("failures")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--ranks", type=positive)
    parser.add_argument("--pool", type=positive, default=OPEN_MPI_POOL)
    parser.add_argument("--no-sweep", action="store_true")
    options = parser.parse_intermixed_args()
    names = options.names or list(FAILURES)
    if unknown := set(names) - set(FAILURES):
        fail(f'there is no failure "{min(unknown)}"; choose from {", ".join(FAILURES)}')
    if options.ranks == 1:
        fail("the failures need 2 or more ranks")

    library = Library(options)
    ranks = options.ranks or 2
    rows, notes, sound = [], "", True
    for name in names:
        print(f"Running {name} and its cure")
        symptom, kind = FAILURES[name]
        arguments = ["reproduce", name, *(["--pool", str(options.pool)] if name == "leak" else [])]
        faulty = library.launch(name, ranks, arguments)
        fixed = library.launch(f"{name}-fixed", ranks, [*arguments, "--fixed"])
        diagnosed = is_diagnosed(faulty, kind)
        cured = fixed.code == 0 and fixed.summary.get("findings") == []
        sound = sound and diagnosed and cured
        rows.append([name, symptom, observed(faulty),
                     ("" if diagnosed else f"NOT {kind}: ") + (", ".join(kinds(faulty)) or "none"),
                     ("cured: " if cured else "NOT CURED: ") + said(fixed, "Cure").split(";")[0]])
        if pool := said(faulty, "Pool"):
            notes += f"\nFor {name}, the request pool was {pool}.\n"

    text = f"{library.name}, {ranks} ranks\n\n"
    text += table(["failure", "expected", "observed", "diagnosis", "cure"], rows) + notes
    if "leak" in names and not options.no_sweep:
        swept, sweep_sound = sweep(library, options.ranks, options.pool)
        text += "\n" + swept
        sound = sound and sweep_sound
    (library.folder / "table.md").write_text(text)
    print(f"\n{text}\nThe table and each job's output and records are in {library.folder}")
    return sound


if __name__ == "__main__":
    run_main(main)
