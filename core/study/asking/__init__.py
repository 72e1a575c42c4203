"""What is asked before an answer is given, because only the analyst knows. See `core.base.unsettled`."""
