"""Lists the tests that CTest's last run skipped, by reason."""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path

PYTEST = re.compile(r"^SKIPPED \[\d+\] \S*?([^/\s]+:\d+): (.*)$", re.MULTILINE)
GOOGLETEST = re.compile(r"^\S*?([^/\s]+:\d+): Skipped\n([^\[\n]*)", re.MULTILINE)


def skips_in(log: str) -> dict[str, set[str]]:
    places = defaultdict(set)
    for place, reason in PYTEST.findall(log) + GOOGLETEST.findall(log):
        places[reason.strip() or "no reason is given"].add(place)
    return places


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--expected", type=Path,
                        help="fail on a reason that no line of this file matches")
    arguments = parser.parse_args()
    skips = skips_in(arguments.log.read_text(errors="replace"))
    lines = arguments.expected.read_text().splitlines() if arguments.expected else [".*"]
    expected = [line for line in lines if line and not line.startswith("#")]

    print("\nSkipped:" if skips else "\nNo test was skipped.")
    failed = False
    for reason, places in sorted(skips.items()):
        unexpected = not any(re.search(pattern, reason) for pattern in expected)
        failed = failed or unexpected
        print(f"  {'NOT EXPECTED: ' if unexpected else ''}{reason} ({', '.join(sorted(places))})")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
