"""Checkpoints: stopping, being killed, running out of disk, and going on to the same bits."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import h5py
import pytest

from common import ADVECTION, BUMP, FOR_EVER, HERE, WAVE, message, sets
from launch import (SELVAGE, descendants, finish, ranks_of, run, selvage, signal_all, start,
                    wait_until)


def solve(case, folder, *flags, ranks=None, **settings):
    """Runs into folder/out. In a keyword, __ stands for the dot."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return selvage("run", case, *flags, cwd=folder, ranks=ranks,
                   settings={"output.dir": "out", **settings})


def unbroken(case, folder, steps):
    return solve(case, folder, time=f"{{steps = {steps}}}", output__dir="whole").ok().summary


def expect_to_go_on(case, folder, step):
    """The checkpoint is at `step`, and leads to the bits of an unbroken run."""
    summary = solve(case, folder, "--restart", time=f"{{steps = {step + 5}}}").ok().summary
    assert summary["restarted_from_step"] == step
    assert summary["checksum"] == unbroken(case, folder, step + 5)["checksum"]


@pytest.mark.parametrize("ranks, step_size", [(2, "cfl = 0.9"), (7, "dt = 0.003")])
def test_three_ranks_stop_and_others_go_on(ranks, step_size, tmp_path):
    def leg(folder, steps, *flags, **options):
        return solve(BUMP, tmp_path, *flags, time=f"{{steps = {steps}, {step_size}}}",
                     output__dir=folder, output__history_every=4, source__E="sin(9*t)/9",
                     **options).ok().summary

    whole = leg("whole", 30)
    leg("out", 13, ranks=3)
    second = leg("out", 30, "--restart", ranks=ranks, halo__strategy="neighbor",
                 partition__method="blocks")
    assert (second["restarted_from_step"], second["halo"]["exchanges"]) == (13, 5 * 17)
    for key in ("steps", "time", "checksum", "integrals"):
        assert second[key] == whole[key]
    histories = [(tmp_path / folder / "history.csv").read_text() for folder in ("out", "whole")]
    assert histories[0] == histories[1]


def test_a_finished_run_restarts_to_itself_and_not_to_an_earlier_end(tmp_path):
    first = solve(ADVECTION, tmp_path, "--resume").ok().summary
    again = solve(ADVECTION, tmp_path, "--resume", ranks=2).ok().summary
    assert again["finished"] and again["restarted_from_step"] == again["steps"] == first["steps"]
    assert (again["checksum"], again["error"]) == (first["checksum"], first["error"])
    assert "past the end" in message(solve(ADVECTION, tmp_path, "--restart", time__end=0.5), 2)


def test_a_restart_needs_a_checkpoint(tmp_path):
    assert "no checkpoint" in message(solve(ADVECTION, tmp_path, "--restart", ranks=2), 2)


def test_sigusr1_stops_the_run_and_its_checkpoint_is_guarded(tmp_path):
    job = start(SELVAGE, "run", ADVECTION, *sets(FOR_EVER), "--summary", "stop.json", cwd=tmp_path,
                ranks=3)
    wait_until((tmp_path / "out/history.csv").exists, job)
    job.send_signal(signal.SIGUSR1)
    assert "--restart" in finish(job).ok().stdout
    summary = json.loads((tmp_path / "stop.json").read_text())
    assert not summary["finished"] and summary["ended_by"] == "signal"

    before = (tmp_path / "out/checkpoint.h5").read_bytes()
    assert "unfinished run" in message(solve(ADVECTION, tmp_path, ranks=2), 2)
    assert (tmp_path / "out/checkpoint.h5").read_bytes() == before
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert solve(ADVECTION, tmp_path, "--overwrite", output__dir="copy").ok().summary["finished"]
    expect_to_go_on(ADVECTION, tmp_path, summary["steps"])


@pytest.mark.parametrize("targets", [slice(None), slice(1, 2)], ids=["all", "one"])
def test_sigterm_stops_the_run_with_a_checkpoint(targets, tmp_path):
    job = start(SELVAGE, "run", ADVECTION, *sets(FOR_EVER), "--summary", "stop.json", cwd=tmp_path,
                ranks=3)
    wait_until((tmp_path / "out/history.csv").exists, job)
    signal_all(ranks_of(job)[targets], signal.SIGTERM)
    assert "selvage:" not in finish(job).ok().stderr
    summary = json.loads((tmp_path / "stop.json").read_text())
    assert not summary["finished"] and summary["ended_by"] == "signal"
    expect_to_go_on(ADVECTION, tmp_path, summary["steps"])


def test_sigterm_still_ends_a_job_that_cannot_take_its_step(tmp_path):
    job = start(SELVAGE, "run", ADVECTION, *sets({**FOR_EVER, "output.checkpoint_every": 50}),
                cwd=tmp_path, ranks=2, env={"OMPI_MCA_odls_base_sigkill_timeout": "0"})
    wait_until((tmp_path / "out/checkpoint.h5").exists, job)
    stuck, waiting = ranks_of(job)
    os.kill(stuck, signal.SIGSTOP)
    os.kill(waiting, signal.SIGTERM)
    assert finish(job).code not in (0, 3)


def test_a_killed_job_has_a_checkpoint_by_the_clock(tmp_path):
    job = start(SELVAGE, "run", ADVECTION, *sets({**FOR_EVER, "output.checkpoint_interval": 0.05}),
                cwd=tmp_path, ranks=2)
    wait_until((tmp_path / "out/checkpoint.h5").exists, job)
    signal_all(ranks_of(job), signal.SIGKILL)
    assert finish(job).code != 0
    with h5py.File(tmp_path / "out/checkpoint.h5") as file:
        step = int(file.attrs["step"])
    assert step > 0
    expect_to_go_on(ADVECTION, tmp_path, step)


def test_the_wall_limit_stops_the_run(tmp_path):
    summary = solve(ADVECTION, tmp_path, ranks=2, **FOR_EVER, time__wall_limit=0.6).ok().summary
    assert not summary["finished"] and summary["ended_by"] == "wall-limit" and summary["steps"] > 0
    expect_to_go_on(ADVECTION, tmp_path, summary["steps"])


def test_fifty_kills(tmp_path):
    """A checkpoint is due at every step, so most kills land inside one."""
    checkpoint = tmp_path / "out/checkpoint.h5"
    chance = random.Random(1)
    settings = sets({**FOR_EVER, "output.checkpoint_every": 1, "output.history_every": 1})
    steps, torn = [0], 0
    for kill in range(50):
        stamp = checkpoint.stat().st_mtime_ns if kill else None
        job = start(SELVAGE, "run", WAVE, *settings, *(["--restart"] if kill else []), cwd=tmp_path,
                    ranks=1 + kill % 3)
        wait_until(lambda: checkpoint.exists() and checkpoint.stat().st_mtime_ns != stamp, job)
        ranks = descendants(job.pid)
        time.sleep(chance.uniform(0, 0.03))
        signal_all(ranks, signal.SIGKILL)
        assert finish(job).code != 0
        torn += any(tmp_path.glob("out/checkpoint.h5.*.partial"))
        with h5py.File(checkpoint) as file:
            steps.append(int(file.attrs["step"]))
    assert torn > 0 and steps == sorted(set(steps))
    # Each job began from the one before, so a fault in any checkpoint would show here.
    expect_to_go_on(WAVE, tmp_path, steps[-1])
    # A job that lived for over a second before its kill has left records too.
    assert {*os.listdir(tmp_path / "out")} - {"records"} == {"checkpoint.h5", "history.csv"}
    rows = (tmp_path / "out/history.csv").read_text().splitlines()[1:]
    assert [int(row.split(",")[0]) for row in rows[:steps[-1]]] == list(range(steps[-1]))


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    if run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder, cwd=tmp_path).code != 0:
        pytest.skip("cannot mount a small file system")
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.mark.parametrize("output", ["checkpoint_every", "snapshot_every", "history_every"])
def test_a_full_disk_leaves_the_old_checkpoint(output, small_disk, tmp_path):
    solve(WAVE, tmp_path, time__steps=3).ok()
    with pytest.raises(OSError):
        (small_disk / "filler").write_bytes(bytes(1 << 20))
    # One page is left for the job's claim, so that it fails while it runs.
    os.truncate(small_disk / "filler",
                (small_disk / "filler").stat().st_size - resource.getpagesize())
    result = solve(WAVE, tmp_path, "--restart", ranks=3, **FOR_EVER, **{f"output.{output}": 1})
    assert f"out/{output.partition('_')[0]}" in message(result, 2)
    assert "No space left" in result.stderr
    (small_disk / "filler").unlink()
    expect_to_go_on(WAVE, tmp_path, 3)


def test_a_file_size_limit_leaves_the_old_checkpoint(tmp_path):
    large = {"mesh.cells": [12, 12, 16]}  # its 9 MiB leave room for MPI's own files
    solve(WAVE, tmp_path, time__steps=1, **large).ok()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, limit[1]))
    try:
        result = solve(WAVE, tmp_path, "--restart", ranks=1, time__steps=2, **large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert "File too large" in message(result, 2)
    resumed = solve(WAVE, tmp_path, "--restart", ranks=2, time__steps=2, **large).ok().summary
    assert resumed["restarted_from_step"] == 1
    assert resumed["checksum"] == solve(WAVE, tmp_path, time__steps=2, **large).summary["checksum"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    solve(WAVE, folder, time__steps=2).ok()
    return folder / "out"


@pytest.mark.parametrize("case, settings, expected", [
    (WAVE, {"scheme.order": 3}, "scheme.order is 4 there and 3 here"),
    (WAVE, {"mesh.cells": [4, 4, 5]}, "64 cells in 3D of volume 8 there and 80 cells"),
    (WAVE, {"mesh.cells": [2, 4, 8]}, "the mesh has 64 cells in 3D of volume 8 in both"),
    (WAVE, {"equation.gamma": 1.3}, "equation.gamma is 1.4 there and 1.3 here"),
    (ADVECTION, {}, "equation.name is euler there and advection here"),
])
def test_another_case_is_refused(case, settings, expected, stored, tmp_path):
    result = solve(case, tmp_path, "--restart", output__dir=stored, **settings)
    assert expected in message(result, 2)


def flip(offset_in):
    def damage(path):
        data = bytearray(path.read_bytes())
        with h5py.File(path) as file:
            data[offset_in(file, data)] ^= 1
        path.write_bytes(data)
    return damage


@pytest.mark.parametrize("damage", [
    flip(lambda file, _: file["state"].id.get_offset() + 100_000),
    flip(lambda file, _: file["coordinates"].id.get_offset() + 8),
    flip(lambda _, data: data.index(b"origin_step") + 40),
    lambda path: os.truncate(path, path.stat().st_size - 100),
    lambda path: os.truncate(path, 0),
], ids=["state", "coordinates", "attribute", "cut", "empty"])
def test_damage_is_detected(damage, stored, tmp_path):
    shutil.copytree(stored, tmp_path / "out")
    damage(tmp_path / "out/checkpoint.h5")
    assert "damaged" in message(solve(WAVE, tmp_path, "--restart", ranks=3), 2)


def test_a_checkpoint_of_version_1_still_opens(tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy(HERE / "stored/checkpoint-v1.h5", tmp_path / "out/checkpoint.h5")
    with h5py.File(tmp_path / "out/checkpoint.h5") as file:
        (tmp_path / "case.toml").write_bytes(file.attrs["case"])
        settings = dict(line.split("=", 1) for line in file.attrs["settings"].decode().splitlines())
    settings["time.steps"] = 10
    summary = solve("case.toml", tmp_path, "--restart", ranks=2, **settings).ok().summary
    whole = solve("case.toml", tmp_path, **settings, scheme__volume="weak").ok().summary
    assert summary["restarted_from_step"] == 4
    assert summary["error"]["l2"] == pytest.approx(whole["error"]["l2"], rel=1e-10)

    with h5py.File(tmp_path / "out/checkpoint.h5", "r+") as file:
        file.attrs.modify("version", 99)
    assert "version 99" in message(solve("case.toml", tmp_path, "--restart", **settings), 2)
