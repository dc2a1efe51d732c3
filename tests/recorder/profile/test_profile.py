"""`watch --profile` and `selvage profile`, on programs whose traffic is known."""

import copy
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from launch import SELVAGE, finish, ranks_of, run, signal_all, wait_until
from profiling import (HOSTILE, JACOBI, PROFILE, PROGRAM, STACKS, STEPS, STREAMS, STRETCHES,
                       TRAFFIC, expected_messages, messages, profile, read_records, record, ring,
                       text_in_browser, write_records)
from watching import Job, watch

# A column of a stream.
PEER = 2


def totals(summary, call):
    sites = [site for site in summary["sites"] if site["call"] == call]
    return sum(site["calls"] for site in sites), sum(site["bytes"] for site in sites)


def functions(thing):
    return [frame["function"] for frame in thing["frames"]]


# On two ranks, a ring's two neighbours are one rank.
@pytest.mark.parametrize("scenario, ranks", [
    ("chain", 4), ("parity", 4), ("nonblocking", 1), ("nonblocking", 2),
    ("varying", 3), ("overlapped", 3), ("persistent", 2), ("swaps", 2), ("swaps", 3),
    ("probing", 3), ("wildcards", 3), ("neighbours", 3), ("ineighbours", 3), ("columns", 2)])
def test_the_exchange_is_exact(tmp_path, scenario, ranks):
    record(tmp_path, ranks, scenario)
    summary = profile(tmp_path).ok().summary
    (exchange,) = summary["exchanges"]
    expected = expected_messages(scenario, ranks)
    assert (exchange["count"], messages(exchange)) == (STEPS, expected)
    assert not exchange["irregular"]
    assert sum(site["bytes"] for site in summary["sites"]) == STEPS * sum(m[2] for m in expected)
    assert totals(summary, "MPI_Barrier") == (4 * ranks, 0)


def test_two_messages_to_one_peer_that_vary_have_an_exact_sum(tmp_path):
    record(tmp_path, 2, "varying")
    (exchange,) = profile(tmp_path).ok().summary["exchanges"]
    sizes = [size for _, _, size in messages(exchange)]
    assert exchange["count"] == STEPS and sum(sizes) == 4800
    assert sizes == pytest.approx([800, 1600] * 2, rel=0.01)


def test_exchanges_through_one_routine_stay_apart(tmp_path):
    record(tmp_path, 2, "several")
    found = profile(tmp_path).ok().summary["exchanges"]
    assert sorted((one["count"], messages(one)) for one in found) == [
        (8, ring(2, 240, 240)), (40, ring(2, 80, 80)), (40, ring(2, 160000, 160000))]
    assert [one["seconds"] for one in found] == sorted((one["seconds"] for one in found))[::-1]
    assert len({one["place"] for one in found}) == 3


def test_two_routines_with_the_same_peers_stay_apart_though_little_lies_between(tmp_path):
    record(tmp_path, 3, "particles")
    found = profile(tmp_path).ok().summary["exchanges"]
    assert sorted(map(messages, found)) == [ring(3, 64000, 64000), ring(3, 72000, 72000)]


def test_collectives_count_what_their_send_buffers_hold(tmp_path):
    record(tmp_path, 3, "collectives")
    result = profile(tmp_path).ok()
    each_step = {"Bcast": 80, "Allreduce": 3 * 24, "Gather": 2 * 20, "Alltoallv": 3 * 24,
                 "Allgatherv": 24}
    for call, sent in each_step.items():
        assert totals(result.summary, "MPI_" + call) == (3 * STEPS, sent * STEPS)
    assert result.summary["exchanges"] == []


def test_fortran_is_exact_and_its_slow_routine_is_named(tmp_path):
    watch(tmp_path, JACOBI, ranks=3, options=PROFILE).ok()
    summary = profile(tmp_path).ok().summary
    assert totals(summary, "MPI_Sendrecv") == (600, 400 * 512)
    assert totals(summary, "MPI_Allreduce") == (30, 240)
    (exchange,) = summary["exchanges"]
    assert exchange["count"] == 100
    assert messages(exchange) == [(0, 1, 512), (1, 0, 512), (1, 2, 512), (2, 1, 512)]
    (slow,) = summary["slow_ranks"]
    assert slow["ranks"] == [1] and "add_source" in slow["message"]


def test_a_slow_rank_is_named_with_its_routine_though_others_share_its_helper(tmp_path):
    record(tmp_path, 3, "slow")
    result = profile(tmp_path).ok()
    (slow,) = result.summary["slow_ranks"]
    source = Path(__file__).with_name("traffic.c").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if "slow line" in text)
    assert slow["ranks"] == [1] and f"traffic.c:{line} (update_chemistry)" in slow["message"]
    assert "update_fluid" not in slow["message"]
    assert slow["extra_seconds"] == pytest.approx(STEPS * 12e-3, rel=0.25)
    lines = result.stdout.splitlines()
    assert "mostly waiting for a slower rank" in lines[0]
    assert len(lines) <= 36 and max(map(len, lines)) <= 100


def test_a_rank_that_sleeps_is_slow_and_those_that_poll_for_it_are_not(tmp_path):
    record(tmp_path, 2, "sleepy")
    (slow,) = profile(tmp_path).ok().summary["slow_ranks"]
    assert slow["ranks"] == [0] and "write_log" in slow["message"]


def test_a_balanced_run_names_no_rank_even_on_too_few_cores(tmp_path):
    one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))
    watch(tmp_path, TRAFFIC, "balanced", ranks=3, options=PROFILE, shell=one_core).ok()
    result = profile(tmp_path).ok()
    assert result.summary["slow_ranks"] == []
    assert "had no core" in result.stdout


def test_a_rank_is_not_slow_for_having_a_core_to_itself(tmp_path):
    cores = sorted(os.sched_getaffinity(0))
    pin = (f"exec taskset -c $((${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} ? {cores[0]} : {cores[-1]})) "
           '"$@"')
    watch(tmp_path, TRAFFIC, "deadline", ranks=3, options=PROFILE,
          shell=("sh", "-c", pin, "sh")).ok()
    assert profile(tmp_path).ok().summary["slow_ranks"] == []


def test_a_handler_that_is_set_during_a_sample_gets_no_signal(tmp_path):
    record(tmp_path, 1, "handlers")
    assert read_records(tmp_path)[0]["profile"][STACKS]


def test_a_job_that_hangs_has_a_profile(tmp_path):
    assert watch(tmp_path, TRAFFIC, "hang", options=(*PROFILE, "--timeout", 1)).code == 3
    result = profile(tmp_path).ok()
    costliest = result.summary["sites"][0]
    assert costliest["call"] == "MPI_Recv" and costliest["waiting_seconds"] > 1.5
    assert result.summary["exchanges"][0]["count"] == 30
    assert "until it hung" in result.stdout


@pytest.mark.parametrize("ending", ["snapshot", "terminated", "killed"])
def test_a_job_that_does_not_end_by_itself_has_a_profile(tmp_path, ending):
    job = Job(tmp_path, TRAFFIC, "endless", ranks=3, options=PROFILE).process
    try:
        wait_until(lambda: len(list(tmp_path.glob("records/*/profile-?.json"))) == 3, job)
        if ending == "snapshot":
            run(SELVAGE, "snapshot", "records", cwd=tmp_path).ok()
        else:
            signal_all(ranks_of(job, TRAFFIC),
                       signal.SIGKILL if ending == "killed" else signal.SIGTERM)
            finish(job)
        (exchange,) = profile(tmp_path).ok().summary["exchanges"]
        assert exchange["count"] > 3 and messages(exchange) == ring(3)
    finally:
        job.terminate()
        finish(job)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    record(folder, 3, "nonblocking")
    return folder / "records"


@pytest.fixture
def records(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path / "records")
    return read_records(tmp_path)


def test_lines_outlive_the_program(tmp_path):
    program = shutil.copy(TRAFFIC, tmp_path)
    watch(tmp_path, program, "slow", options=PROFILE).ok()
    os.remove(program)
    summary = profile(tmp_path).ok().summary
    assert "halo" in functions(summary["exchanges"][0])
    assert "update_chemistry" in functions(summary["slow_ranks"][0])


def test_a_thousand_ranks_stay_small_and_the_slow_one_shows(tmp_path, records):
    many = []
    for rank in range(1000):
        one = copy.deepcopy(records[1]) | {"rank": rank, "size": 1000, "communicators": []}
        for stream in one["profile"][STREAMS]:
            stream[PEER] = (rank + stream[PEER] - 1) % 1000
        if rank == 617:
            max(one["profile"][STRETCHES], key=lambda stretch: stretch[4])[4] += 10**10
            one["profile"][2] += 10**10
        many.append(one)
    write_records(tmp_path, many)
    result = profile(tmp_path).ok()
    assert messages(result.summary["exchanges"][0]) == ring(1000)
    assert [slow["ranks"] for slow in result.summary["slow_ranks"]] == [[617]]
    page = (tmp_path / "profile.html").read_text()
    assert len(page) < 100_000 and ">rank 617<" in page
    assert len(result.stdout.splitlines()) <= 36


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_names_stay_text_in_a_browser(tmp_path, records):
    for one in records:
        one["profile"][PROGRAM] = HOSTILE
    write_records(tmp_path, records)
    (lines,) = tmp_path.glob("records/*/lines.json")
    quoted = json.dumps(HOSTILE.replace("/", ""))[1:-1]
    renamed = lines.read_text().replace('"halo"', f'"{quoted}"').replace("traffic.c", quoted)
    lines.write_text(renamed)
    result = profile(tmp_path, "-o", "page.html").ok()
    assert "\x1b" not in result.stdout
    text = text_in_browser(tmp_path / "page.html")
    name = HOSTILE.replace("/", "")
    assert HOSTILE in text and f"{name}:" in text and f"({name})" in text


def test_a_damaged_profile_is_left_out(tmp_path, records):
    records[2]["profile"][STREAMS][0][PEER] = 7
    write_records(tmp_path, records)
    assert "rank 2 is missing or damaged" in profile(tmp_path).ok().stdout


def test_the_records_are_not_overwritten(tmp_path, records):
    (file,) = tmp_path.glob("records/*/ranks.jsonl")
    result = run(SELVAGE, "profile", "records", "--summary", file, cwd=tmp_path)
    assert result.code == 2 and read_records(tmp_path) == records


def test_records_without_a_profile_say_how_to_get_one(tmp_path):
    run(SELVAGE, "watch", "--dir", "records", "--", TRAFFIC, "chain", cwd=tmp_path, ranks=2).ok()
    result = profile(tmp_path)
    assert result.code == 2 and "watch --profile" in result.stderr
    assert not (tmp_path / "profile.html").exists()
