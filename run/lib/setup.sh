# shellcheck shell=bash
# What the scripts share. Sourcing this file sets $root, $build and $cores; set_up adds $mpiexec.
#
#   SELVAGE_MPI    openmpi or mpich: Debian's library of that name. If unset, an MPI that a module
#                  or a conda environment has put on the path, or else openmpi.
#   SELVAGE_BUILD  the build folder; build, or build-mpich for MPICH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf '\n== %s\n' "$*"; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# Prints the comment at the top of the calling script if the first argument asks for help.
help_if_asked() {
  [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit 0
}

mpi=${SELVAGE_MPI:-}
mpi=${mpi,,}
case $mpi in
  openmpi | mpich) ;;
  '')
    case $(command -v mpicc || true) in
      '' | /usr/bin/mpicc | /bin/mpicc) mpi=openmpi ;;
      *) mpi=own ;;
    esac
    ;;
  *) fail "SELVAGE_MPI is \"$SELVAGE_MPI\"; choose openmpi or mpich" ;;
esac
build=$root/build
[[ $mpi != mpich ]] || build=$root/build-mpich
build=$(realpath -m "${SELVAGE_BUILD:-$build}")

# Unlike plain nproc, this ignores OpenMP's settings.
cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)

packages_of() {
  awk -v groups=" $* " 'NF && index(groups, " " $1 " ") && !seen[$2]++ { print $2 }' \
    "$root/run/lib/packages.txt"
}

# Installs what is missing of the named groups. What cannot be installed is left in $missing.
install_packages() {
  local package as_root=()
  missing=()
  for package in $(packages_of "$@"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) && command -v apt-get >/dev/null || return 0
  say "Missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    # A password can be asked for only on a terminal.
    if ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && command -v sudo >/dev/null && sudo -v; }; }; then
      echo "There is no right to install them, so the build will use what CMake finds."
      return 0
    fi
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
  "${apt[@]}" update || echo "Some package lists could not be updated."
  if "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; then missing=(); fi
}

# unpack_packages FOLDER STATUS ARCHITECTURE PACKAGE... downloads Debian packages, and those that
# they need which dpkg's STATUS file does not list, and unpacks them into FOLDER. It needs no root.
unpack_packages() {
  local folder=$1 status=$2 architecture=$3 file link
  shift 3
  mkdir -p "$folder"/apt/{lists,archives}/partial
  local apt=(apt-get -q -o "Dir::State=$folder/apt" -o "Dir::Cache=$folder/apt" -o Debug::NoLocking=1
    -o "Dir::State::status=$status" -o "APT::Architecture=$architecture"
    -o "APT::Architectures=$architecture" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || return
  "${apt[@]}" install -y --download-only --no-install-recommends "$@" || return
  while read -r file; do dpkg -x "$file" "$folder"; done < <(find "$folder/apt" -name '*.deb')
  # A link may lead to a file beside it, or to one that the system has already.
  while read -r link; do
    file=$(readlink "$link")
    [[ $file == /* ]] || file=${link%/*}/$file
    file=${file#"$folder"}
    if [[ -e $folder$file ]]; then file=$folder$file; fi
    ln -sfn "$file" "$link"
  done < <(find "$folder" -type l \( -lname '/*' -o -xtype l \))
}

explain_missing() {
  if [[ $mpi == own ]]; then
    echo "Nothing was installed, since the MPI in use is not the system's: $(command -v mpicc)."
    echo "Load the missing library too, or set SELVAGE_MPI=openmpi to use Debian's packages."
  elif ((${#missing[@]})); then
    echo "On Debian or Ubuntu, these packages are missing:"
    echo "  sudo apt-get install --no-install-recommends ${missing[*]}"
  fi
  echo "With no root, environment.yml has everything: see docs/install.md."
}

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2>/dev/null || true; }

# Configures $build with the given CMake options, and builds the targets in $targets, or all.
configure_and_build() {
  local options=("$@") compiler wanted
  read -ra wanted <<<"${targets:-all}"
  if [[ $mpi != own ]] && compiler=$(command -v "mpicc.$mpi"); then
    options+=("-DMPI_EXECUTABLE_SUFFIX=.$mpi")
  else
    compiler=$(command -v mpicc || true)
    [[ $mpi != mpich ]] || { explain_missing >&2 && fail "mpicc.mpich was not found"; }
  fi
  local before
  before=$(cached MPI_C_COMPILER)
  if [[ -x $before && -n $compiler && ! $before -ef $compiler ]]; then
    fail "$build was built with $before, not $compiler. Remove it, or set SELVAGE_BUILD to another folder."
  fi

  say "Building in $build"
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  if ! cmake -S "$root" -B "$build" "${options[@]}"; then
    explain_missing >&2
    fail "CMake could not set up the build; its message is above"
  fi
  mpiexec=$(cached MPIEXEC_EXECUTABLE)
  cmake --build "$build" --target "${wanted[@]}" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 16 ? cores : 16))}"
}

# set_up [CMAKE-OPTION...] installs what is missing, and builds the programs and libraries.
set_up() {
  [[ $mpi == own ]] || install_packages build "$mpi"
  targets=selvage_product configure_and_build "$@"
}

# The same for the tests too.
set_up_tests() {
  [[ $mpi == own ]] || install_packages build "$mpi" tests
  configure_and_build -DSELVAGE_TESTS=ON "$@"
}

# Open MPI needs leave to run as root and on more ranks than cores; other libraries ignore these.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

# launch RANKS COMMAND... starts the command with the launcher of the build's own MPI.
launch() { "$mpiexec" -n "$@"; }
