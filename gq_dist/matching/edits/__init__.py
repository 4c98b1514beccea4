"""The graph edit distance: its costs, and its reduction to the alignment kernels."""
