#!/usr/bin/env bash
#SBATCH --job-name=selvage-solve
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#
# Solves a case. Shortly before the time limit it writes a checkpoint and requeues itself.
# It goes by the clock, since sites and launchers differ in which processes a signal reaches.
set -euo pipefail
# shellcheck source=run/slurm/common.sh
source "${SELVAGE_SLURM:-run/slurm}/common.sh"
begin_job

limit=()
end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)
if [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  limit=(--set "time.wall_limit=$((left > reserve_seconds ? left - reserve_seconds : (left + 1) / 2))")
fi

summary=$job_folder/summary.json
launch "$SLURM_NTASKS" run --set "$in_job_folder" "${limit[@]}" "$@" --resume --summary "$summary"

grep -q '"ended_by": "wall-limit"' "$summary" || exit 0
if ((${SLURM_RESTART_COUNT:-0} < most_requeues)); then
  echo "Out of time: back into the queue."
  scontrol requeue "$SLURM_JOB_ID" && exit 0
fi
fail "unfinished, and not requeued. To go on, submit it again with --set ${in_job_folder@Q}"
