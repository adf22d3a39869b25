"""Grey relational analysis."""
