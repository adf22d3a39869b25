"""What the methods share that grade rows by an indicator system, with no outcomes."""
