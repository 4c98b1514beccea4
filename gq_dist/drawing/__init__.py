"""Graphs and alignments as SVG."""
