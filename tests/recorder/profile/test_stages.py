"""What a profile keeps apart, and what it says of steps that change as the job goes on."""

from pathlib import Path

import pytest
from profiling import (PROFILE, QUEUED, SITES, STRETCHES, messages, profile, read_records,
                       write_records)
from watching import watch

STEPS = 48
SOURCE = Path(__file__).with_name("stages.c").read_text().splitlines()
# Columns of a site and of a stretch, which share COURSE.
TIME, USUAL_TIME, COURSE = 1, 2, 6
PASSES, WORK = 3, 4


def profile_of(folder, scenario, ranks=2):
    watch(folder, "profile_stages", scenario, ranks=ranks, options=PROFILE).ok()
    return profile(folder).ok()


def line_of(mark):
    return f"stages.c:{next(n for n, text in enumerate(SOURCE, 1) if mark in text)}"


def shapes(result):
    """Each exchange's count, and the sizes of its messages."""
    return sorted((one["count"], [size for _, _, size in messages(one)])
                  for one in result.summary["exchanges"])


@pytest.mark.parametrize("scenario, ranks, expected", [
    ("two_arrays", 2, [(STEPS, [3200] * 2)] * 2),
    ("inner_iterations", 2, [(4 * STEPS, [3200] * 2)]),
    ("early_receives", 3, [(STEPS, [8000] * 4), (STEPS, [16000] * 4)])])
def test_a_little_computation_parts_two_exchanges(tmp_path, scenario, ranks, expected):
    assert shapes(profile_of(tmp_path, scenario, ranks)) == expected


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return profile_of(tmp_path_factory.mktemp("kernels"), "kernels", 4)


def test_the_axes_of_one_exchange_join_and_its_callers_do_not(kernels):
    assert shapes(kernels) == [(STEPS, [8 * count] * 8) for count in (1800, 1900, 2000)]


def test_rows_show_the_callers_that_tell_them_apart(kernels):
    callers = [line_of(f"{nth} caller") for nth in ("first", "second", "third")]
    table, exchanges = kernels.stdout.split("  path\n")[1].split("Exchange 1")
    assert all(caller in exchanges for caller in callers)
    rows = [row for row in table.replace("\n  stages", " stages").splitlines()
            if "MPI_Waitall" in row]
    assert len(rows) >= 2 and all(any(caller in row for caller in callers) for row in rows)
    assert len({row[row.index("MPI_"):] for row in rows}) == len(rows)
    assert max(map(len, kernels.stdout.splitlines())) <= 100


def test_a_routine_has_its_total_over_its_callers(kernels):
    (total,) = [one for one in kernels.summary["routines"] if one["function"] == "send_and_wait"]
    sites = [one for one in kernels.summary["sites"]
             if one["frames"][0]["function"] == "send_and_wait"]
    assert (total["callers"], total["bytes"]) == (6, STEPS * 8 * 8 * (1800 + 1900 + 2000))
    assert total["seconds"] == pytest.approx(sum(one["seconds"] for one in sites))
    assert "all of send_and_wait, from 6 places" in kernels.stdout


def test_steps_that_grow_slower_lead_the_verdict_with_their_line(tmp_path):
    result = profile_of(tmp_path, "growing")
    (slowdown,) = result.summary["slowdowns"]
    assert result.stdout.startswith("Steps grow slower") and "take turns" not in result.stdout
    assert slowdown["ranks"] == [0, 1] and 2.5 < slowdown["factor"] < 4.5
    assert line_of("growing line") in slowdown["message"]
    assert "update_fluxes" not in slowdown["message"]


@pytest.mark.parametrize("scenario", ["steady", "moving"])
def test_steps_that_stay_as_fast_get_no_such_word(tmp_path, scenario):
    result = profile_of(tmp_path, scenario)
    assert result.summary["slowdowns"] == [] and "grow slower" not in result.stdout


RISING, FALLING, LEVEL = range(1, 13), range(12, 0, -1), [6] * 12


@pytest.mark.parametrize("courses, slowed_by, expected", [
    ([[RISING, FALLING]] * 2, 1.2, []),
    ([[RISING, FALLING]] * 2, 2, []),
    ([[RISING, LEVEL], [FALLING, LEVEL]], 2, []),
    ([[RISING, LEVEL]] * 2, 1, [[0, 1]]),
    ([[RISING, LEVEL], [LEVEL, LEVEL]], 1, [[0]])])
def test_a_core_that_slows_down_does_not_turn_moved_work_into_growth(tmp_path, courses, slowed_by,
                                                                     expected):
    profile_of(tmp_path, "moving")
    records = read_records(tmp_path)
    for record, own in zip(records, courses):
        halves = [one for one in record["profile"][STRETCHES] if one[PASSES] >= STEPS - 1]
        for half, course in zip(halves, own, strict=True):
            half[COURSE] = [round(1e8 * time * (slowed_by if part >= 9 else 1))
                            for part, time in enumerate(course)]
            half[WORK] = sum(half[COURSE])
    write_records(tmp_path, records)
    assert [one["ranks"] for one in profile(tmp_path).ok().summary["slowdowns"]] == expected


def test_a_call_grows_slower_only_if_it_does_so_on_every_rank(tmp_path):
    profile_of(tmp_path, "inner_iterations")
    records = read_records(tmp_path)
    for expected, record in zip(([], [[0, 1]]), records):
        (swap,) = [one for one in record["profile"][SITES] if one[3] > 0]
        swap[TIME] = swap[USUAL_TIME] = 10**10
        swap[COURSE] = list(range(1, 11))
        record["profile"][QUEUED] = 0
        write_records(tmp_path, records)
        found = profile(tmp_path).ok().summary["slowdowns"]
        assert [one["ranks"] for one in found] == expected
    assert "MPI_Sendrecv" in found[0]["message"]


def test_the_trials_of_auto_are_set_up(tmp_path):
    result = profile_of(tmp_path, "with_a_plan")
    assert shapes(result) == [(STEPS, [3200] * 2)]
    assert any(site["set_up"] and site["bytes"] > 0 for site in result.summary["sites"])
