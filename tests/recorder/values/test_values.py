"""`watch --values`, `selvage diff` and the hint `not-finite`."""

import shutil
import struct
from pathlib import Path

import pytest
from launch import selvage
from watching import RECORDS, STOPPED, Job, marked, places

HERE = Path(__file__).parent
FLOW = HERE / "flow.c"
STORED = HERE / "values-1"
VALUES = ("--values",)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a scenario once for each set of arguments; `again` asks for another such run."""
    done = {}

    def records(scenario, variant=0, ranks=3, program="values_flow", again=False, options=VALUES,
                code=0, **more):
        key = (scenario, variant, ranks, program, again, options, str(more))
        if key not in done:
            folder = tmp_path_factory.mktemp(scenario)
            result = Job(folder, program, scenario, variant, ranks=ranks, options=options,
                         **more).finish()
            assert result.code == code or (code is None and result.code), result.stderr
            result.records = folder / RECORDS
            done[key] = result
        return done[key]
    return records


def diff(one, other, *options):
    folders = [getattr(job, "records", job) for job in (one, other)]
    result = selvage("diff", *folders, *options, cwd=folders[1].parent)
    assert len(result.stdout.splitlines()) <= 27, result.stdout
    return result


def agreement(*arguments):
    result = diff(*arguments).ok()
    assert result.summary["same"] is True and result.stdout.startswith("The runs agree")
    return " ".join(result.summary["notes"])


def difference(kind, *arguments):
    result = diff(*arguments)
    assert result.code == 1 and result.summary["same"] is False, result.stdout + result.stderr
    assert result.stdout.startswith(f"The runs differ, first in {kind}"), result.stdout
    assert result.summary["first"]["kind"] == kind
    return result.summary["first"]


def line(pattern, source=FLOW):
    return marked(source, f"// {pattern}$")[0]


def leads_to(finding, pattern, source=FLOW):
    return line(pattern, source) in places({"paths": finding["paths"][:1]})


def test_gaps_padding_and_unused_parts_of_buffers_are_not_compared(run):
    assert "Set aside" not in agreement(run("every_call"), run("every_call", again=True))


def test_each_kind_of_call_shows_a_changed_value(run):
    ignored = []
    for place in marked(FLOW, "// differs"):
        first = difference("values", run("every_call"), run("every_call", 1), *ignored)
        assert first["ranks"] == [1] and place in places({"paths": first["paths"][:1]}), first
        ignored += ["--ignore", place]
    assert "--ignore" in agreement(run("every_call"), run("every_call", 1), *ignored)


def test_timers_names_and_padding_are_set_aside_with_a_note(run):
    notes = agreement(run("chatty"), run("chatty", program="values_flow_debug"))
    assert line("reduces a timer") in notes and "MPI_Allgather" in notes and "MPI_Sendrecv" in notes


@pytest.mark.parametrize("program", ["values_flow", "values_flow_debug"])
def test_one_bit_is_found_among_them_in_any_build(run, program):
    runs = run("chatty", 1), run("chatty", program=program)
    first = difference("values", *runs)
    assert first["ranks"] == [2] and leads_to(first, "sends left")
    assert "call 7 there" in first["message"] and "rounding" in first["advice"]
    assert "last received" in [path["role"] for path in first["paths"]]
    agreement(*runs, "--tolerance", "1e-12")


def test_unset_reals_count_only_if_they_are_used(run):
    assert "unset memory" in agreement(run("half_filled"), run("half_filled", again=True))
    first = difference("values", run("half_filled", 1), run("half_filled", 1, again=True))
    assert leads_to(first, "sends all")


def test_a_fault_is_found_behind_the_rounding_of_another_build(run):
    other = run("other_rounding", ranks=2, program="values_flow_debug")
    assert "call 1 there" in difference("values", run("other_rounding", ranks=2), other)["message"]
    first = difference("values", run("other_rounding", 1, ranks=2), other)
    assert leads_to(first, "sends right") and "call 6 there" in first["message"]


@pytest.mark.parametrize("scenario", ["late_clock", "exact_mean"])
def test_timers_are_known_whenever_their_clock_began(run, scenario):
    runs = run(scenario, ranks=2), run(scenario, ranks=2, again=True)
    assert "Set aside as times" in agreement(*runs)


def test_a_typed_number_is_no_timer(run):
    runs = run("typed_numbers", ranks=1), run("typed_numbers", 1, ranks=1)
    ignored = []
    for place in marked(FLOW, "// is typed"):
        assert place in difference("values", *runs, *ignored)["message"]
        ignored += ["--ignore", place]


def test_timers_may_differ_by_rounding_alone(run):
    agreement(run("many_timers", ranks=1), run("many_timers", ranks=1, again=True))


@pytest.mark.parametrize("program", ["values_flow", "values_flow_debug"])
def test_a_missing_exchange_is_a_difference_in_calls(run, program):
    faulty = run("missing_exchange", 1, program=program)
    first = difference("calls", run("missing_exchange"), faulty)
    assert leads_to(first, "exchanges after the reaction") and first["ranks"] == [0, 1, 2]
    assert line("exchanges after the reaction") in first["message"]


def test_a_skipped_call_is_named_though_the_next_has_its_values(run):
    first = difference("calls", run("slipped", 1, ranks=2), run("slipped", ranks=2))
    assert leads_to(first, "exchanges early") and "Run 1 never" in first["message"]


@pytest.mark.parametrize("program", ["values_flow", "values_flow_debug"])
def test_other_rank_counts_show_the_jump(run, program):
    serial = run("missing_exchange", ranks=1, program=program)
    assert "--ignore" in difference("values", run("missing_exchange"), serial)["advice"]
    assert "counts of ranks" in agreement(run("missing_exchange"), serial,
                                          "--ignore", line("tells of memory"))
    first = difference("values", run("missing_exchange", 1), serial)
    assert leads_to(first, "sums energy") and "a jump" in first["message"]
    assert first["message"].index("call 5 there") < first["message"].index("call 4 there")


def test_rounding_that_grows_is_no_jump(run):
    assert "rounding which has grown" in difference("values", run("chaos", ranks=1),
                                                    run("chaos", ranks=2))["message"]


def test_an_order_of_arrival_is_blamed_only_if_it_matters(run):
    def runs(scenario, variant):
        return run(scenario, ranks=4), run(scenario, variant, ranks=4)
    assert "another order" in agreement(*runs("added_by_rank", 1))
    assert leads_to(difference("order", *runs("added_as_they_come", 1)), "takes any part")
    assert leads_to(difference("values", *runs("added_by_rank", 3)), "shares the sum")


def test_a_wildcard_that_takes_another_message(run):
    first = difference("order", run("stored_as_they_come"), run("stored_as_they_come", 1))
    assert leads_to(first, "takes any") and first["ranks"] == [0]


def test_chunks_that_are_sent_in_another_order(run):
    def runs(variant):
        return [run("chunks", variant, ranks=2, env=env) for env in ({}, {"BACKWARDS": "1"})]
    assert leads_to(difference("order", *runs(0)), "sends a chunk")
    agreement(*runs(1))


def test_tasks_may_go_to_other_workers(run):
    agreement(run("task_farm"), run("task_farm", 1))


def test_long_messages_are_narrowed_down_and_take_a_tolerance(run):
    sound, wrong, rounded = (run("long_faces", variant, ranks=2) for variant in range(3))
    for other, options in ((wrong, ()), (rounded, ()), (wrong, ("--tolerance", "1e-10"))):
        first = difference("values", sound, other, *options)
        assert "values 4001-6000 of 32000" in first["message"]
    agreement(sound, rounded, "--tolerance", "1e-10")


def test_a_message_that_changes_on_the_way(run):
    first = difference("values", *(run("refilled_too_soon", one, ranks=2) for one in (0, 1)))
    assert leads_to(first, "fetches it") and "equal when its send began" in first["message"]


def test_jobs_that_hang_or_are_killed_can_be_compared(run):
    sound = run("ends_badly", ranks=2)
    hung = run("ends_badly", 1, ranks=2, options=(*VALUES, "--timeout", "1"), code=STOPPED)
    killed, only_killed = (run("ends_badly", one, ranks=2, code=None) for one in (2, 3))
    for other in (hung, killed):
        first = difference("values", other, sound)
        assert leads_to(first, "sends right") and "call 4 there" in first["message"]
    assert "Run 2 did not finish" in difference("calls", sound, only_killed)["message"]
    assert "did not reach MPI_Finalize" in agreement(hung, killed)


def test_the_disk_that_values_take_is_limited(run):
    limited = run("chaos", ranks=2, env={"SELVAGE_WATCH_VALUES_BYTES": "5000"})
    assert "limit of 5000 bytes" in limited.stderr
    assert [4800 < file.stat().st_size <= 5000 for file in limited.records.glob("*/values-*")] == [
        True, True]
    assert "limit on disk" in agreement(run("chaos", ranks=2), limited)


def not_finite(result):
    assert result.summary["findings"] == []
    return [hint for hint in result.summary["hints"] if hint["kind"] == "not-finite"]


@pytest.mark.parametrize("option", ["--values", "--strict"])
def test_a_nan_is_traced_to_the_rank_that_made_it(run, option):
    result = run("not_finite", 1, options=(option,))
    [hint] = not_finite(result)
    assert hint["ranks"] == [2] and leads_to(hint, "sends left") and "a NaN" in hint["message"]
    assert line("awaits ghosts") in hint["message"] and "call 5 there" in hint["message"]
    assert "not-finite" in result.stderr
    assert bool(list(result.records.glob("*/values-*"))) == (option == "--values")


def test_an_infinity_is_a_hint_unless_it_is_neutral(run):
    assert not_finite(run("not_finite")) == []
    [hint] = not_finite(run("not_finite", 2))
    assert leads_to(hint, "may overflow") and "a reduction made one" in hint["message"]


def test_reading_values_neither_traps_nor_touches_a_device(run):
    job = run("delicate", ranks=2)
    assert "could not be read" in agreement(job, job)


def grid(run, strategy="auto", variant=0, **options):
    return run(strategy, variant, program="values_marked", **options)


@pytest.mark.parametrize("strategy", ["shared", "neighbor"])
def test_the_halo_library_agrees_whatever_its_strategy(run, strategy):
    assert agreement(grid(run), grid(run, strategy)) == ""
    assert not_finite(grid(run, strategy)) == []


def test_a_mark_shows_the_edge_with_a_missing_exchange(run):
    serial = grid(run, ranks=1)
    assert agreement(serial, grid(run)) == ""
    first = difference("field", serial, grid(run, variant=1))
    assert leads_to(first, "marks", HERE / "marked.c") and first["ranks"] == [0, 1, 2]
    for words in ('"after diffusion"', "call 3 there", "15:16 and 31:32 in dimension 0",
                  "edge between two ranks"):
        assert words in first["message"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_mark_shows_one_wrong_cell(run, ranks):
    first = difference("field", grid(run, ranks=ranks), grid(run, variant=2))
    assert "cells (40, 5)" in first["message"] and "edge" not in first["message"]
    assert first["ranks"] == [2]


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return tmp_path / "serial", tmp_path / "parallel"


def test_stored_values_of_format_1_open_without_their_program(stored):
    first = difference("field", *stored)
    assert "marked.c" in first["message"] and "edge between two ranks" in first["message"]
    agreement(stored[1], stored[1])


@pytest.mark.parametrize("damage, words", [
    (lambda data: data[:8] + struct.pack("<I", 2) + data[12:], "format version 2"),
    (lambda data: data[:48] + b"\xff" + data[49:], "the entry at byte 48 is damaged"),
    (lambda data: b"text" * 20, "no journal"),
    (lambda data: b"", "missing or empty"),
])
def test_damaged_values_cannot_be_compared(stored, damage, words):
    file = stored[1] / "values-1.bin"
    file.write_bytes(damage(file.read_bytes()))
    result = diff(stored[1], stored[1])
    assert result.code == 2 and words in result.stderr and "values-1.bin" in result.stderr


def test_what_else_cannot_be_compared(run, stored):
    plain = run("not_finite", 1, options=("--strict",))
    for arguments, words in (((plain, plain), "watch --values"),
                             ((stored[0] / "none", stored[1]), "no such folder"),
                             ((*stored, "--tolerance", "-1"), "--tolerance"),
                             ((run("chaos", ranks=1), run("long_faces", ranks=2)), "in common")):
        result = diff(*arguments)
        assert result.code == 2 and words in result.stderr
