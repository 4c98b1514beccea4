"""Codebooks, encoding, aligned sums and updates: pure functions of one partition."""
