"""Frames and arrays as sorted rows, their clocks and frequencies, and the regular grid that each series lies on."""
