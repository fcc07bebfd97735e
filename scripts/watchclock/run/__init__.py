"""One tick: gate, work and settle."""
