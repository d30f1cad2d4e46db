"""The model that Liu, Cormack and Bovik propose: the range gradient's distribution given the luminance gradient."""
