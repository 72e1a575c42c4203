"""From the table to the layout of each design."""
