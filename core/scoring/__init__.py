"""A trained model, and what it says of rows: predictions, drivers, flags and drift."""
