"""The normal cloud model."""
