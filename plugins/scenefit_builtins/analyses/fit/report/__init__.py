"""Presents fitted distributions, from stored results alone."""
