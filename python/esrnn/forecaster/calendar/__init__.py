"""Frequencies, time zones, and the regular grid that each series lies on."""
