"""The mean of some features in equal-count bins of another."""
