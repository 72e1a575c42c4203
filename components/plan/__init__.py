"""The Plan page, and the ways to it."""
