"""The ledgers for people: in a terminal, and as one HTML page."""
