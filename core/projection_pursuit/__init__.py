"""Projection pursuit: one weighted sum of the indicators, turned into a risk by an S-shaped curve."""
