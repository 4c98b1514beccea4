# Worker processes on this machine, which is also what gq starts without --cluster.
# They listen on loopback only, and speak mutual TLS with a key made for the one job.
kind: local

# Single-threaded worker processes; null means one for each core that gq may use.
# --workers overrides this.
workers: null

# Stop shortly before the driver's own batch job reaches its time limit, and put that job back in
# the queue. Its script then runs from the top, and gq continues from its checkpoint.
requeue: false
most_requeues: 20

# On 127.0.0.1. If this port is taken, or is 0, the dashboard takes a free one.
dashboard_port: 8787
