"""From a spec to its results: listing, measuring in workers, resuming and combining."""
