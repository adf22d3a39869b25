"""What happened: the SQL store, which holds the truth, and its mirror in MLflow."""
