"""Adjacency matrices and tensors, as NumPy arrays or as tables of numbers."""
