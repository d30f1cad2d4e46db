"""From values to fits: samples, histograms, estimation and goodness of fit. Nothing here knows about scenes."""
