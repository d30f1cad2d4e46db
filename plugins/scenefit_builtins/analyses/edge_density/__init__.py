"""Where in the field of view, and how far away, edges are."""
