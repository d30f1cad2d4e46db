"""Presents the fragmentation study, from stored results alone."""
