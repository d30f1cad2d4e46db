"""The usual low-level statistics of stimuli, one row a picture."""
