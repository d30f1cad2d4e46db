"""Maps of a distribution's parameters, from sliding windows."""
