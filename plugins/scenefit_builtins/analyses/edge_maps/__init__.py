"""Pictures of example scenes: their maps, and the edges that detectors find in them."""
