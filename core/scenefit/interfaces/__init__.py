"""What a plugin implements: sources, features, detectors, distributions and analyses, and how they are found."""
