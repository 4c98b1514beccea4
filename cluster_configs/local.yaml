# Worker processes on this machine, which is also what gq starts without --cluster.
# They listen on loopback only, and speak mutual TLS with keys made for the one job.
kind: local

# Single-threaded worker processes; null means one for each core that gq may use.
# --workers overrides this.
workers: null

# If this port is taken, or is 0, the dashboard takes a free one.
dashboard_port: 8787
