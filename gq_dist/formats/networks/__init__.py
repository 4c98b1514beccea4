"""Formats that describe each graph as its vertices and edges, with their attributes."""
