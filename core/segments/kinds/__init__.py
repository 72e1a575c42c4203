"""Segments where the effect is not an average of effects on rows."""
