# shellcheck shell=bash disable=SC2034
# What the long checks, outside CTest, share. Each runs in a folder of its own, $work, which is kept.

# shellcheck source=run/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../run/lib/setup.sh"

selvage=$build/bin/selvage
work=$build/checks/${0##*/}
# The case that must give one checksum wherever it runs.
main_case=("$root/inputs/vortex.toml" --set time.steps=100 --quiet)

# The ranks far outnumber the cores, which Open MPI cannot know when they claim to be on hosts.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none

trap '((BASH_SUBSHELL > 0)) || echo "FAILED: $BASH_COMMAND; see $work" >&2' ERR
set -E

enter_empty_work_folder() {
  rm -rf "$work"
  mkdir -p "$work"
  cd "$work" || exit
}

# begin_check [PACKAGE-GROUP...]
begin_check() {
  install_packages checks "$@"
  # shellcheck disable=SC2119
  set_up >/dev/null
  enter_empty_work_folder
}

# expect DESCRIPTION COMMAND... ends the check unless the command succeeds.
expect() {
  local description=$1
  shift
  if "$@" >/dev/null; then
    echo "ok: $description"
  else
    echo "FAILED: $description ($*); see $work" >&2
    exit 1
  fi
}

checksum_in() { jq -er 'select(.finished) | .checksum' "$1"; }

# expect_checksum DESCRIPTION SUMMARY REFERENCE-SUMMARY
expect_checksum() {
  local found wanted
  found=$(checksum_in "$2") || true
  wanted=$(checksum_in "$3")
  expect "$1: $found" test "$found" = "$wanted"
}

# await SECONDS COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}
