"""The methods of two papers, as an ordinary scenefit plugin."""
