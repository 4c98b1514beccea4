"""Worker jobs in the queue of SLURM or PBS, and the driver's own job."""
