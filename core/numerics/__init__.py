"""The numerical kernel: regressions, sums by group, splines and boosting, on plain arrays."""
