"""Early warning: choose indicators by discriminant entropy, then cluster the rows into ordered levels."""
