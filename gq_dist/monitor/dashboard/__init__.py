"""Our page in the Dask dashboard. The driver's board feeds it, and the scheduler serves it."""
