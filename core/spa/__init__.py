"""Set pair analysis: grades from boundaries and weights, with no training data."""
