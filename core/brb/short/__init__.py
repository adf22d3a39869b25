"""Short belief rules: each on one to three indicators, combined by evidential reasoning."""
