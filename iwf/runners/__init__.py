"""Other machines that run tasks. `machine` is their half; the rest is the server's or shared."""
