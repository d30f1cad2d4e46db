"""The result folder: its store, the tables put together from it, and their exports."""
