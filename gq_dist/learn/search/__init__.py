"""A query's nearest graphs: the codebook and small sketches name candidates, which are aligned."""
