# shellcheck shell=bash
# What the checks of other compilers and systems share. Each works in build-NAME/, and can be rerun.

export SELVAGE_BUILD=${SELVAGE_BUILD:-$(dirname "${BASH_SOURCE[0]}")/../../build-${0##*/}}
# shellcheck source=run/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../run/lib/setup.sh"
help_if_asked "$@"
mkdir -p "$build"

# conda_prefix FOLDER PACKAGE... makes an environment from conda-forge, unless it is there.
conda_prefix() {
  local folder=$1 conda
  shift
  [[ ! -d $folder/conda-meta ]] || return 0
  conda=$(command -v micromamba mamba conda | head -1) || true
  [[ -n $conda ]] || fail "this needs micromamba, mamba or conda"
  "$conda" create -y -q -p "$folder" --override-channels -c conda-forge "$@"
}

# The functions below start programs as: "$mpiexec" -n RANKS "${runner[@]}" PROGRAM.
runner=()

checksum_on() {
  local ranks=$1
  shift
  (cd "$build" && timeout 600 "$mpiexec" -n "$ranks" "${runner[@]}" "$@" --overwrite \
    --summary summary.json >/dev/null && jq -er .checksum summary.json)
}

small_case=("$root/inputs/vortex.toml" --set time.steps=10 --set scheme.order=3)

check_solver() {
  local one two status=0
  one=$(checksum_on 1 "$build/bin/selvage" run "${small_case[@]}")
  two=$(checksum_on 2 "$build/bin/selvage" run "${small_case[@]}")
  [[ $one == "$two" ]] || fail "1 rank gives $one, and 2 give $two"
  two=$(checksum_on 2 "$build/bin/selvage-fortran" "${small_case[@]}")
  [[ $one == "$two" ]] || fail "C++ gives $one, and Fortran gives $two"
  checksum_on 2 "$build/bin/selvage" run "${small_case[@]}" --set time.cfl=30 2>/dev/null || status=$?
  ((status == 4)) || fail "a blow-up exits with $status, not 4"
  say "The checksum is $one on 1 and 2 ranks and from Fortran, and a blow-up exits 4"
}

check_recorder() {
  local report
  report=$(cd "$build" && timeout 600 "$mpiexec" -n 2 "${runner[@]}" bin/selvage reproduce \
    collective-order --timeout 5 2>&1) && fail "the hang was not stopped"
  grep -E 'collective_order\.cpp:[0-9]+' <<<"$report" || fail "the diagnosis has no line: $report"
  say "A hang is stopped, and its line is named"
}
