#!/usr/bin/env bash
#SBATCH --job-name=selvage-soak
#SBATCH --output=%x-%j.log
#
# Soaks a case: the job fails unless requests, memory and conserved totals stay flat.
set -euo pipefail
# shellcheck source=run/slurm/common.sh
source "${SELVAGE_SLURM:-run/slurm}/common.sh"
begin_job

launch "$SLURM_NTASKS" soak --set "$in_job_folder" "$@" --summary "$job_folder/summary.json"
