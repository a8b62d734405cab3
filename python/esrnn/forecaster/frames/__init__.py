"""Reads frames and arrays into sorted rows, and writes results back in the caller's library."""
