"""A plan in sentences and charts."""
