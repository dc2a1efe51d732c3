#!/usr/bin/env bash
#SBATCH --job-name=selvage-scaling
#SBATCH --output=%x-%j.log
#
# Compares the strategies at each rank count: on the given case for strong scaling, and on
# weak.toml, which grows with the ranks, for weak scaling. Ends in one report, report.html.
set -euo pipefail
# shellcheck source=run/slurm/common.sh
source "${SELVAGE_SLURM:-run/slurm}/common.sh"
begin_job

case_file=$1
shift
if ((${#rank_counts[@]} == 0)); then
  for ((ranks = SLURM_NTASKS; ranks > 0; ranks /= 2)); do
    rank_counts=("$ranks" "${rank_counts[@]}")
  done
fi

# Prints the cells of a box of one cube for each rank, as near to a cube itself as may be.
weak_cells() {
  local ranks=$1 x y z n best
  for ((z = 1; z ** 3 <= ranks; ++z)); do
    for ((y = z; y * y * z <= ranks; ++y)); do
      x=$((ranks / (y * z))) n=$weak_cells_per_edge
      if ((x * y * z == ranks)); then best="[$((x * n)), $((y * n)), $((z * n))]"; fi
    done
  done
  echo "$best"
}

# One faulty strategy or rank count must not cost the report on the others.
status=0
for ranks in "${rank_counts[@]}"; do
  launch "$ranks" compare "$case_file" --set "$in_job_folder" "$@" \
    -o "$job_folder/strong-$ranks" || status=$?
  launch "$ranks" compare "$SELVAGE_SLURM/weak.toml" --set "$in_job_folder" "$@" \
    --set "mesh.cells=$(weak_cells "$ranks")" -o "$job_folder/weak-$ranks" || status=$?
done
shopt -s nullglob
runs=("$job_folder"/{strong,weak}-*.json)
((${#runs[@]})) || fail "no comparison came to an end"
"$selvage" compare "${runs[@]}" -o "$job_folder/report"
exit "$status"
