"""One module for each benchmark. Its `measure(bench)` yields the figures."""
