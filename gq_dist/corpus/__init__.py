"""Graphs on disk as a Zarr group: its layout, reading it, and ingest."""
