"""Contrast energy and spatial coherence, as EEG and fMRI labs take them from the script LGNstatistics."""
