"""Filters as plain functions on arrays. They know nothing of scenes or specs, so they can be used alone."""
