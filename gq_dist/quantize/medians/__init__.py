"""Code graphs under an edit distance: generalized median graphs."""
