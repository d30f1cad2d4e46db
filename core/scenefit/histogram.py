class Histogram:
    pass
