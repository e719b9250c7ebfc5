"""iwf beside its peers, on the same work: `python -m bench.peers`."""
