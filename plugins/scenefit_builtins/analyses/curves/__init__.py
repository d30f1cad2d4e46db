"""Curves over a collection: binned means and edge density, with scenes as the independent units."""
