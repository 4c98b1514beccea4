# Worker jobs in a PBS queue. Needs the extra `hpc`. The driver and the scheduler run where you
# start gq: on a login node, or in a job of their own such as workflows/pipeline.pbs.
kind: pbs

# gq keeps this many jobs in the queue, and replaces those that end. --workers overrides it.
jobs: 4
cores: 8              # for each job; each core runs one worker process
memory: 16GB          # for each job
walltime: "01:00:00"  # short jobs start sooner, and one that ends costs only its current tasks
queue: null           # null means the default queue
account: null
directives: []        # more #PBS options, such as "-l place=free"

prologue: []          # shell lines that run first, such as "module load python"
python: null          # on the nodes; null means the driver's
interface: null       # such as ib0; null means the address of the driver's host name
shared_folder: .      # seen by every node; holds the key and the jobs' logs while gq runs
wait_minutes: 120     # give up after this long without any worker

# Stop shortly before the driver's own batch job reaches its time limit, and put that job back in
# the queue. Its script then runs from the top, and gq continues from its checkpoint.
requeue: true
most_requeues: 20

# On 127.0.0.1. If this port is taken, or is 0, the dashboard takes a free one.
dashboard_port: 8787
