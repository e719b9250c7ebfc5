from .measure_start import starts


def measure():
    yield from starts(50_000, 1)
