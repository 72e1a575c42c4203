"""Durations: who was at risk when, and in which state."""
