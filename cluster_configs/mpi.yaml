# The ranks of one MPI job. Needs the extra `mpi`, and an MPI library. Start the command itself with
#     mpirun -n 64 gq fit corpus.zarr -k 256 -o run --cluster cluster_configs/mpi.yaml
# Rank 0 is the scheduler, rank 1 the driver, and the others work.
kind: mpi

workers_per_rank: 1  # raise it if each rank is given several cores
interface: null      # such as ib0; null means the one with the address of rank 0's host name

# Stop shortly before the driver's own batch job reaches its time limit, and put that job back in
# the queue. Its script then runs from the top, and gq continues from its checkpoint.
requeue: true
most_requeues: 20

# On 127.0.0.1. If this port is taken, or is 0, the dashboard takes a free one.
dashboard_port: 8787
