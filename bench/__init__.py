"""Timings of iwf as its users call it. See docs/performance.md."""
