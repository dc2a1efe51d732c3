"""The long soak matrix; run/soak describes the options."""

import json
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from campaign import (ROOT, Library, common_options, fail, positive, read_json, run_main, settings,
                      table)

STRATEGIES = ["waitall-both", "sendrecv", "neighbor", "ordered", "persistent", "rma", "shared",
              "chunked", "auto"]
ORDERS = [2, 3, 4, 8]

Result = dict[str, Any]


@dataclass
class Row:
    name: str
    case: str
    ranks: int
    values: dict[str, object]


def matrix(steps: int) -> list[Row]:
    def advection(name: str, order: int, strategy: str, steps: int) -> Row:
        # Messages of 2560 to 10,240 bytes lie on both sides of the libraries' eager limits.
        return Row(name, "leak.toml", 2, {"mesh.cells": [40, 2], "scheme.order": order,
                                          "halo.strategy": strategy, "time.steps": steps})

    return [
        *(advection(f"order{order}-{strategy}", order, strategy, steps)
          for order in ORDERS for strategy in STRATEGIES),
        Row("euler-3d", "taylor-green.toml", 6,
            {"mesh.cells": [3, 3, 2], "scheme.order": 3, "time.steps": steps}),
        advection("million", 4, STRATEGIES[0], 5 * steps),
    ]


def choose(rows: list[Row], patterns: list[str]) -> list[Row]:
    for pattern in patterns:
        if not any(fnmatch(row.name, pattern) for row in rows):
            fail(f'no row is named "{pattern}"; run/soak --list names them')
    return [row for row in rows if any(fnmatch(row.name, one) for one in patterns or ["*"])]


def soak(library: Library, row: Row, cores: int) -> Result:
    result: Result = {"row": row.name, "library": library.name, "settings": row.values}
    verdict = library.verdicts[str(row.values.get("halo.strategy", STRATEGIES[0]))]
    # The other libraries' blocking calls spin, so they keep to a core per rank.
    ranks = row.ranks if library.open_mpi else max(2, min(row.ranks, cores))
    job = library.launch(row.name, ranks, ["soak", str(ROOT / "inputs" / row.case),
                                           *settings({**row.values, "watch.timeout": 60})])
    if job.code == 2 and verdict != "ok":
        result["verdict"] = "unavailable"
    elif job.code == 0 and job.summary["soak"]["passed"] and "selvage: warning" not in job.output:
        result["verdict"] = "passed"
    else:
        result["verdict"] = "FAILED"
    result["summary"] = job.summary
    (job.folder / "result.json").write_text(json.dumps(result))
    return result


def odd_checksums(results: list[Result]) -> list[str]:
    """Rows that differ in strategy alone must end with the same bits."""
    first: dict[str, Result] = {}
    odd = []
    for result in results:
        if result["verdict"] == "passed":
            peer = first.setdefault(str({**result["settings"], "halo.strategy": None}), result)
            if peer["summary"]["checksum"] != result["summary"]["checksum"]:
                odd.append(f"{result['row']} and {peer['row']} have different checksums.")
    return odd


def cells(result: Result) -> list[str]:
    summary = result["summary"]
    if "soak" not in summary:
        return [result["row"], result["verdict"], *[""] * 7]
    drift = max(sample["drift"] for sample in summary["soak"]["samples"])
    return [result["row"], result["verdict"], str(summary["ranks"]), f"{summary['steps']:,}",
            str(summary["halo"]["open_requests_at_end"]),
            f"{summary['memory']['growth_bytes'] / 1024:.0f}", f"{drift:.1e}",
            summary["checksum"], f"{summary['loop_seconds']:.0f}"]


def report(folder: Path, rows: list[Row]) -> bool:
    """Prints one library's table, and returns whether it shows no fault."""
    saved = {row.name: read_json(folder / row.name / "result.json") for row in rows}
    results = [result for result in saved.values() if result]
    if not results:
        return True
    print(f"\n{results[0]['library']}: {len(results)} of {len(rows)} rows, in {folder}\n")
    print(table(["row", "result", "ranks", "steps", "open requests", "growth, KiB", "drift",
                 "checksum", "seconds"], [cells(result) for result in results]), end="")
    odd = odd_checksums(results)
    for line in odd:
        print("FAILED:", line)
    if len(results) < len(rows):
        print("Not run:", ", ".join(name for name, result in saved.items() if not result))
    return not odd and all(result["verdict"] != "FAILED" for result in results)


def main() -> bool:
    parser = common_options("soak")
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--steps", type=positive, default=200_000)
    for flag in ("--list", "--resume", "--table"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_intermixed_args()
    rows = choose(matrix(options.steps), options.rows)
    if options.list:
        print(*(row.name for row in rows), sep="\n")
        return True
    if options.table:
        if not any(options.dir.glob("*/*/result.json")):
            fail(f"there are no results in {options.dir}")
        return all([report(folder, rows) for folder in sorted(options.dir.iterdir())])

    library = Library(options)
    if unlisted := set(library.verdicts) - set(STRATEGIES):
        fail(f"the matrix lacks the safe strategies {', '.join(unlisted)}")
    for row in rows:
        before = read_json(library.folder / row.name / "result.json") if options.resume else {}
        if before.get("verdict") == "passed" and before["settings"] == row.values:
            print(f"{row.name}: passed before")
        else:
            print(f"{row.name}: {soak(library, row, options.cores)['verdict']}")
    return report(library.folder, rows)


if __name__ == "__main__":
    run_main(main)
