# shellcheck shell=bash disable=SC2034
# What `submit` and the job scripts share. Slurm runs a copy of a job script from a folder of its
# own, so SELVAGE_SLURM tells the script where this one is.

SELVAGE_SLURM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export SELVAGE_SLURM

fail() {
  printf 'selvage job: %s\n' "$*" >&2
  exit 2
}

# shellcheck source=run/slurm/settings.sh
source "$SELVAGE_SLURM/settings.sh"
if [[ -n ${SELVAGE_SETTINGS:-} ]]; then
  [[ -r $SELVAGE_SETTINGS ]] || fail "SELVAGE_SETTINGS: cannot read $SELVAGE_SETTINGS"
  # shellcheck source=/dev/null
  source <(tr -d '\r' <"$SELVAGE_SETTINGS")
fi

for candidate in "$SELVAGE_SLURM"/{../../build,../../..}/bin/selvage; do
  if [[ -z $selvage && -x $candidate ]]; then selvage=$(realpath "$candidate"); fi
done
[[ -n $selvage ]] || fail "there is no program yet: run/build makes it, or set selvage= in the settings"

# Slurm may leave SLURM_NTASKS unset without --ntasks, but always gives a list such as "40(x4),8".
count_tasks() {
  local sum=${SLURM_TASKS_PER_NODE//(x/*(}
  echo $((${sum//,/+}))
}

# Loads the modules, and makes the job's own folder, $job_folder. A requeued job keeps its folder.
begin_job() {
  if ((${#modules[@]})); then
    # The module command is not written for the shell's strict modes.
    set +eu
    module load "${modules[@]}" || fail "could not load the modules ${modules[*]}"
    set -eu
  fi
  job_folder=$PWD/${SLURM_JOB_NAME//[\/[:cntrl:]]/_}-$SLURM_JOB_ID.out
  mkdir -p "$job_folder"
  echo "$(date '+%F %T'): job $SLURM_JOB_ID on $SLURM_JOB_NODELIST, with results in $job_folder"
  # The argument of --set that sends a run's files there, as a TOML string.
  local name=${job_folder##*/}
  name=${name//\\/\\\\}
  in_job_folder="output.dir=\"${name//\"/\\\"}\""
  : "${SLURM_NTASKS:=$(count_tasks)}"
}

# launch RANKS ARGUMENT... starts the program on as few of the job's nodes as will hold it.
launch() {
  local ranks=$1 placement=()
  shift
  if [[ ${launcher[0]##*/} == srun ]]; then
    placement=(--kill-on-bad-exit
      "--nodes=$(((ranks * SLURM_JOB_NUM_NODES + SLURM_NTASKS - 1) / SLURM_NTASKS))")
  fi
  "${launcher[@]}" "${placement[@]}" -n "$ranks" "$selvage" "$@"
}
