"""The joint histogram of two features, and the spread of one given the other."""
