"""Forecasts that add up: the nodes of a hierarchy, what its members tell them, and reconciling the two."""
