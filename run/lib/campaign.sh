# shellcheck shell=bash
# shellcheck source=run/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# run_campaign NAME ARGUMENT... installs the packages of the group NAME, builds unless the arguments
# need no build, and hands over to NAME.py.
run_campaign() {
  local name=$1 python=python3
  shift
  if [[ ! " $* " =~ \ --(no-build|list|table)\  ]]; then
    [[ $mpi == own ]] || install_packages "$name"
    # shellcheck disable=SC2119 # it is given no CMake options
    set_up
  fi
  # Debian's packages serve Debian's interpreter, which need not be the first on the path.
  [[ $mpi == own || ! -x /usr/bin/python3 ]] || python=/usr/bin/python3
  exec "$python" -B -u "$root/run/lib/$name.py" --build "$build" --cores "$cores" \
    --mpiexec "$(cached MPIEXEC_EXECUTABLE)" "$@"
}
