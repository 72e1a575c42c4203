"""The question: a treatment, what is measured, and how the treatment came about."""
