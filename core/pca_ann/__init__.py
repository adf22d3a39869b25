"""Principal components, then a network with one hidden layer."""
