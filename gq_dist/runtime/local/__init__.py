"""A private Dask cluster on this machine: loopback only, mutual TLS, no process left behind."""
