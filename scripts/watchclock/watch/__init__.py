"""The watch: finds late, stuck and costly jobs, with no AI."""
