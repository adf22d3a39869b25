"""Rough-set reduction, then a least-squares support vector machine on the indicators that remain."""
