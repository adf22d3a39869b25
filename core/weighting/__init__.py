"""Indicator systems: boundaries, hierarchies and weights."""
