"""What the tests of profiles and of replays share."""

import json
import os
from html.parser import HTMLParser

from launch import TEST_PROGRAMS, run, selvage
from watching import watch

TRAFFIC = TEST_PROGRAMS / "profile_traffic"
JACOBI = TEST_PROGRAMS / "profile_jacobi"
PROFILE = ("--profile", "--dir", "records")
BRIEF = ("--seconds", 0.02, "--repeats", 7, "--sizes", "none")
FEW = ("--strategies", "waitall-both,shared")
STEPS = 40
# Columns of a record's profile.
PROGRAM, QUEUED, SITES, STRETCHES, STREAMS, STACKS = 1, 4, 7, 8, 9, 10
HOSTILE = "<script>alert('&amp;')</script>\"\x1b[2J"


def record(folder, ranks, scenario):
    watch(folder, TRAFFIC, scenario, ranks=ranks, options=PROFILE).ok()


def profile(folder, *arguments):
    return selvage("profile", "records", *arguments, cwd=folder)


def compare(folder, ranks, *arguments):
    return selvage("compare", "records", *BRIEF, *arguments, cwd=folder, ranks=ranks)


def messages(exchange):
    return sorted((one["from"], one["to"], one["bytes"]) for one in exchange["messages"])


def check(result, expected):
    strategies = result.ok().summary["strategies"]
    assert strategies[0]["name"] == "recorded" and len(strategies) > 1
    assert len({one["checksum"] for one in strategies}) == 1
    for one in strategies:
        assert one["faults"] == [] and one["halos"] > 0 and one["exchange_us"] > 0
    assert messages(result.summary["orders"][0]) == expected
    assert "selvage:" not in result.stderr


def ring(ranks, to_left=800, to_right=1600):
    return sorted([(rank, (rank - 1) % ranks, to_left) for rank in range(ranks)]
                  + [(rank, (rank + 1) % ranks, to_right) for rank in range(ranks)])


def expected_messages(scenario, ranks):
    if scenario == "chain":
        return sorted([(rank, rank + 1, 8 * (100 + rank)) for rank in range(ranks - 1)]
                      + [(rank, rank - 1, 8 * (200 + rank)) for rank in range(1, ranks)])
    if scenario == "parity":
        return [(rank, rank ^ 1, 8000 if rank % 2 else 24000) for rank in range(ranks)]
    return ring(ranks, to_right=800 if scenario == "columns" else 1600)


def read_records(folder):
    (file,) = folder.glob("records/*/ranks.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()]


def write_records(folder, records):
    (file,) = folder.glob("records/*/ranks.jsonl")
    file.write_text("".join(json.dumps(one) + "\n" for one in records))


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags += [tag] if tag != "tbody" else []

    def handle_data(self, data):
        self.text += data


def text_in_browser(file):
    """Of a page in which the browser must find no script, and the elements that were written."""
    # Chromium refuses to run as root inside its sandbox.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    shown = run("chromium", "--headless", *as_root, "--disable-gpu",
                "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={file.parent / 'browser'}", "--dump-dom", file.as_uri(),
                cwd=file.parent).ok()
    page = Page(shown.stdout)
    assert page.tags == Page(file.read_text()).tags and "script" not in page.tags
    return page.text
