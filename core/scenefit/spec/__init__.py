"""The experiment spec: its model, its errors and its JSON Schema."""
