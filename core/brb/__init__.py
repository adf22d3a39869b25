"""Belief rule bases: readable rules, combined by evidential reasoning."""
