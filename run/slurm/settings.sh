# shellcheck shell=bash disable=SC2034
# All that the batch jobs need to know about your cluster. Edit this file, or name a file of your
# own in SELVAGE_SETTINGS; it is read after this one, so it needs only the lines that differ.

account=   # empty for Slurm's default
partition= # empty for Slurm's default
modules=() # those that Selvage was built with, as in (gcc openmpi hdf5 metis)

# Options for every job. Those given to `submit` take precedence.
sbatch_options=(--ntasks=40 --time=01:00:00)

# How ranks are started: (srun), (srun --mpi=pmix), (srun --mpi=pmi2) or (mpirun).
launcher=(srun)

# The program. If empty, the one in this checkout's build/ or in this installation.
selvage=

# A solve stops this long before its time limit, besides the time that its checkpoint needs.
reserve_seconds=60
most_requeues=100

# The rank counts of a scaling study. If empty: all the job's tasks, half of them, and so on to 1.
rank_counts=()
# Weak scaling gives each rank a cube of a periodic box, this many cells along each edge.
weak_cells_per_edge=8
