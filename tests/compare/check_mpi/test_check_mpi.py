"""`selvage check-mpi` against what the MPI library really does."""

import select
import subprocess

import pytest
from launch import MPIEXEC, OPEN_MPI, SOURCE, TEST_PROGRAMS, finish, run, selvage, start

SAFE = ["waitall-both", "sendrecv", "neighbor", "ordered", "persistent", "rma", "shared",
        "chunked", "auto"]
LEAK = SOURCE / "inputs" / "leak.toml"
TCP = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "tcp,self", "OMPI_MCA_btl_tcp_if_include": "lo"}
needs_open_mpi = pytest.mark.skipif(not OPEN_MPI, reason="sets Open MPI's parameters")


def check_mpi(folder, *arguments, ranks, **options):
    result = selvage("check-mpi", *arguments, cwd=folder, ranks=ranks, **options).ok()
    # Open MPI's launcher warns when it loses a race with its own child.
    told = [line for line in result.stderr.splitlines() if "plm:rsh: Warning: setpgid" not in line]
    assert told == [], "the recorder must find nothing"
    assert [file.name for file in folder.iterdir()] == ["summary.json"]
    assert list(result.summary["strategies"]) == SAFE
    return result


def assert_ring_starts_to_hang_at(limit, folder, ranks, env):
    ring = start(TEST_PROGRAMS / "send_ring", limit - 1, limit, cwd=folder, ranks=ranks, env=env)
    try:
        assert select.select([ring.stdout], [], [], 60)[0], "the ring hangs below the limit"
        assert ring.stdout.readline() == f"passed {limit - 1}\n"
        with pytest.raises(subprocess.TimeoutExpired):
            ring.wait(timeout=2)
        assert not select.select([ring.stdout], [], [], 0)[0]
    finally:
        ring.terminate()
        finish(ring)


@pytest.mark.parametrize("ranks, env", [
    (3, {}),
    pytest.param(2, TCP, marks=needs_open_mpi),
    pytest.param(2, {**TCP, "OMPI_MCA_btl_tcp_eager_limit": "12345"}, marks=needs_open_mpi)])
def test_the_eager_limit_is_where_a_ring_hangs(tmp_path, ranks, env):
    result = check_mpi(tmp_path, ranks=ranks, env=env)
    summary = result.summary
    assert_ring_starts_to_hang_at(summary["eager_limit_bytes"], tmp_path, ranks, env)
    assert f"from {summary['eager_limit_bytes']} bytes" in result.stdout
    assert summary["between_nodes"] is None
    assert summary["ranks_per_node"] == {"fewest": ranks, "most": ranks}
    assert summary["tag_limit"] >= 32767
    assert summary["library"].startswith("Open MPI" if OPEN_MPI else "MPICH")
    for name, verdict in summary["strategies"].items():
        assert verdict == "ok" or (env and name == "rma" and "window" in verdict)
    if env:
        assert not summary["within_node"]["moves_while_sender_computes"]
        assert not summary["within_node"]["moves_while_both_compute"]


def test_leaks_begin_where_the_solvers_memory_grows(tmp_path):
    found = check_mpi(tmp_path, ranks=2).summary["within_node"]
    steps = 4000

    def growth_per_send(message_bytes):
        """At order 1 and on 2 ranks, each column of cells adds 32 bytes to a message."""
        summary = selvage("run", LEAK, "--overwrite", cwd=tmp_path, ranks=2, settings={
            "mesh.cells": f"[{message_bytes // 32}, 2]", "scheme.order": 1, "time.steps": steps,
            "halo.strategy": "naive", "watch.enabled": "false"}).ok().summary
        assert summary["halo"]["largest_message_bytes"] == message_bytes
        return summary["memory"]["growth_bytes"] / (5 * steps)

    below = (found["leak_limit_bytes"] - 1) // 32 * 32
    assert growth_per_send(below) < found["bytes_per_leak"] / 4
    assert growth_per_send(below + 32) == pytest.approx(found["bytes_per_leak"], rel=0.5)


def two_nodes(folder):
    """Settings under which three ranks on this machine take themselves to be on two nodes."""
    if not OPEN_MPI:
        return {"MPIR_CVAR_NUM_CLIQUES": "2"}
    if "OpenRTE" not in run(MPIEXEC, "--version", cwd=folder).stdout:
        pytest.skip("Open MPI 5 has another launcher")
    # Open MPI tells nodes apart by their names, so each daemon needs a name of its own.
    if run("unshare", "--uts", "hostname", "node", cwd=folder).code != 0:
        pytest.skip("needs the right to make a UTS namespace")
    agent, hosts = folder / "start-here", folder / "hosts"
    agent.write_text(f"""#!/bin/sh
node=$1
shift
mkdir -p "{folder}/$node"
TMPDIR="{folder}/$node" exec unshare --uts sh -c "hostname $node; $*"
""")
    agent.chmod(0o755)
    hosts.write_text("127.0.0.2 slots=2\n127.0.0.3 slots=1\n")
    return {"OMPI_MCA_plm_rsh_agent": str(agent), "OMPI_MCA_orte_default_hostfile": str(hosts),
            "OMPI_MCA_btl": "^ofi,openib,uct",
            "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}


def test_two_nodes(tmp_path, tmp_path_factory):
    env = two_nodes(tmp_path_factory.mktemp("nodes"))
    summary = check_mpi(tmp_path, LEAK, ranks=3, env=env).summary
    assert (summary["nodes"], summary["ranks_per_node"]) == (2, {"fewest": 1, "most": 2})
    within = summary["within_node"]["eager_limit_bytes"]
    between = summary["between_nodes"]["eager_limit_bytes"]
    assert summary["eager_limit_bytes"] == min(within, between)
    assert between > within or not OPEN_MPI
    assert summary["strategies"]["shared"] == "ok"
    assert all(min(sizes) > 0 for sizes in summary["case"]["largest_message_bytes"].values())


def test_a_case_crosses_the_limits_where_the_solver_does(tmp_path):
    faces = {"mesh.cells": "[100, 2]"}
    summary = check_mpi(tmp_path, LEAK, ranks=2, settings=faces).summary
    sizes = summary["case"]["largest_message_bytes"]["within_node"]
    leaks, blocks = summary["case"]["leaks_from_order"], summary["case"]["blocks_from_order"]
    assert leaks == 1 + sum(size < summary["leak_limit_bytes"] for size in sizes)

    def run_blocking(order):
        return selvage("run", LEAK, "--overwrite", cwd=tmp_path, ranks=2, settings={
            **faces, "scheme.order": order, "time.steps": 2, "halo.strategy": "blocking",
            "watch.timeout": 3 if order == blocks else 60})

    below = run_blocking(blocks - 1).ok().summary
    assert below["halo"]["largest_message_bytes"] == sizes[blocks - 2]
    assert run_blocking(blocks).code == 3


def test_one_rank(tmp_path):
    result = check_mpi(tmp_path, LEAK, ranks=1)
    assert result.summary["eager_limit_bytes"] is None and "not measured" in result.stdout
    assert result.summary["case"]["blocks_from_order"] is None
    assert set(result.summary["strategies"].values()) == {"ok"}


@pytest.mark.parametrize("arguments, words", [
    (["absent.toml"], "absent.toml"), (["--set", "scheme.order=2"], "needs a case")])
def test_bad_input(tmp_path, arguments, words):
    result = selvage("check-mpi", *arguments, cwd=tmp_path)
    assert result.code == 2 and words in result.stderr
