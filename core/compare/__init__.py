"""Every method that suits a table, on the same folds, beside two references."""
