"""Dask clusters, map-reduce, events and atomic storage. Nothing here knows of graphs."""
