"""Graphs as rows of edges: an edge list a file, or tables with a graph id column."""
