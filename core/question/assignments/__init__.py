"""How a treatment can come about."""
