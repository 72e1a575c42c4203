"""Plans an experiment: its size, its assignment, or its regions."""
