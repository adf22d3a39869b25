"""Fuzzy comprehensive evaluation."""
