"""The scheduler and the workers of every cluster that gq starts: mutual TLS, no open HTTP port."""
