"""The learning loops. They do not know whether their data is in memory or on Dask."""
