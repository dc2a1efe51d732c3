"""What `diagnose` makes of stored records: of format 2, of a large job, and with suppressions."""

import json
import shutil

import pytest
import stretch
from faults import HERE as FINDINGS
from launch import SELVAGE, run, selvage
from watching import causes, watch


def test_records_of_format_2_open_without_their_program(tmp_path):
    """From own_residual of reported.cpp."""
    result = selvage("diagnose", stretch.STORED, cwd=tmp_path)
    assert result.code == 1 and causes(result) == [("collective-mismatch", [3])]
    assert "Their paths part" in result.stdout and result.summary["notes"] == []
    path = result.summary["findings"][0]["paths"][0]
    assert (path["ranks"], path["role"]) == ([3], "called")
    assert [(frame["function"], frame["file"], frame["line"]) for frame in path["frames"]][:3] == [
        ("layer::reduce", "/opt/example/layer.hpp", 29),
        ("layer::sum", "/opt/example/layer.hpp", 32),
        ("own_residual", "/opt/example/reported.cpp", 59)]


def test_records_of_format_3_open_without_their_program(tmp_path):
    """From step_retried_alone of reported.cpp."""
    result = selvage("diagnose", stretch.STORED.with_name("records-3"), cwd=tmp_path)
    assert causes(result) == [("collective-mismatch", [2])] and result.summary["notes"] == []
    assert 'rank 2 threw std::runtime_error ("no inverse") at reported.cpp:' in result.stdout


def test_records_of_format_1_gain_paths(tmp_path):
    result = selvage("diagnose", FINDINGS / "records-1", cwd=tmp_path)
    (path,) = result.summary["findings"][0]["paths"]
    assert path["ranks"] == [1, 3] and result.summary["hints"] == []
    assert [(frame["file"], frame["line"]) for frame in path["frames"]] == [("faulty.c", 228)]


@pytest.mark.parametrize("stored", [FINDINGS / "records-1", stretch.STORED])
@pytest.mark.parametrize("number, role, kind, words", [
    (0, 0, "buffer-reuse", "the buffer of a send to rank 1 (tag 10, 8 bytes of MPI_INT"),
    (1, 0, "cancelled-send", "then called MPI_"),
    (2, 0, "invalid-tag", "tag 10, and tags go from 0 to 2147483647"),
    (3, 1, "size-mismatch", "posted a receive from rank 1"),
    (5, 1, "tag-race", "3 times, first at call 7 there")])
def test_faults_that_earlier_formats_kept_apart_are_told(tmp_path, stored, number, role, kind,
                                                         words):
    path = shutil.copytree(stored, tmp_path / "job") / "rank-0.json"
    message = {"role": role, "site": 1, "communicator": 1, "peer": 1, "tag": 10, "bytes": 8,
               "type": "MPI_INT"}
    fault = {"kind": number, "operation": message, "other_site": 0, "site_calls": 7, "times": 3,
             "step": -1, "stage": -1}
    path.write_text(json.dumps({**json.loads(path.read_text()), "faults": [fault]}))
    summary = selvage("diagnose", tmp_path / "job", cwd=tmp_path).summary
    (told,) = (one for one in summary["findings"] + summary["hints"] if one["kind"] == kind)
    assert 0 in told["ranks"] and words in told["message"]


@pytest.mark.parametrize("shape, size, kind, named", [
    ("shifted", 1000, "collective-mismatch", 1),
    ("ring", 100, "deadlock", 100),
    ("wildcards", 100, "deadlock", 100),
    ("chain", 100, "absent-rank", 1)])
def test_a_large_job_is_told_briefly(tmp_path, shape, size, kind, named):
    stretch.write(tmp_path / "job", shape, size)
    output, findings, _, peak = stretch.measure(SELVAGE, tmp_path / "job")
    shutil.rmtree(tmp_path / "job")
    assert [(one["kind"], one["ranks"]) for one in findings] == [
        (kind, list(range(size - named, size)))]
    assert len(output.splitlines()) < 30 and len(output) < 5000 and peak < 80


@pytest.mark.parametrize("rules, hidden", [
    ("collective-mismatch:own_residual", True),
    ("\ufeff# known\r\n\r\n  Collective-Mismatch : LAYER::*  # theirs\r\n", True),
    ("# known\rdeadlock:*\r*:layer.hpp\r", True),
    ("*:layer.hpp", True),
    ("deadlock:*\ncollective-mismatch:paths_reported", True),
    ("deadlock:own_residual", False),
    ("collective-mismatch:own_res", False)])
def test_a_rule_hides_by_kind_and_by_function_file_or_module(tmp_path, rules, hidden):
    (tmp_path / "known").write_bytes(rules.encode())
    result = selvage("diagnose", stretch.STORED, "--suppress", "known", cwd=tmp_path)
    assert (causes(result) == [], result.summary["suppressed"]) == (hidden, int(hidden))
    assert ("hid 1 finding" in result.stdout) == hidden


@pytest.mark.parametrize("rules, words", [
    ("\nrequest-leak", "known:2: expected KIND:PATTERN"),
    ("leak:solve", 'known:1: "leak" is no kind'),
    ("# known\r\rleak", "known:3: expected"),
    ("#\0 \0*\0:\0*\0", "UTF-16"),
    (None, "known")])
def test_a_bad_suppression_file_is_refused_at_once(tmp_path, rules, words):
    if rules:
        (tmp_path / "known").write_text(rules)
    for command in (("watch", "--suppress", "known", "--", "true"),
                    ("diagnose", stretch.STORED, "--suppress", "known")):
        result = run(SELVAGE, *command, cwd=tmp_path)
        assert result.code == 2 and words in result.stderr and result.stderr.count("\n") == 1


def test_a_job_keeps_its_suppressions(tmp_path):
    (tmp_path / "known").write_text("request-leak:net_Isend\n")
    job = watch(tmp_path, "paths_c", "leak", "forgotten_receive", ranks=2,
                options=("--suppress", "known")).ok()
    assert causes(job) == [("request-leak", [1])] and job.summary["suppressed"] == 1
    assert "net_Isend" not in job.stderr and "hid 1 finding" in job.stderr
    (tmp_path / "known").unlink()
    assert selvage("diagnose", "selvage-records", cwd=tmp_path).summary == job.summary


def test_a_hint_is_no_finding(tmp_path):
    job = watch(tmp_path, "paths_f08", "halo").ok()
    result = selvage("diagnose", "selvage-records", cwd=tmp_path).ok()
    (hint,) = result.summary["hints"]
    assert (hint["kind"], hint["ranks"], causes(result)) == ("handle-leak", [0, 1], [])
    assert hint["paths"][0]["call"] == "MPI_Comm_split" and "Hint, handle-leak" in result.stdout
    assert job.summary == result.summary and job.stderr == ""
