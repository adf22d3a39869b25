"""A table as training rows: targets, directions, encoding and trends."""
