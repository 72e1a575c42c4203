"""One treatment and many metrics."""
