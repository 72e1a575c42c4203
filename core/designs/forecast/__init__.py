"""What one series would have done next, from its own past."""
