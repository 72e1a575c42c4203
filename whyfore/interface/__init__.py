"""Whyfore from Python: keywords and a frame become a study, and its output becomes a result."""
