"""A file per kind of check. Its name is the kind, and it holds one subclass of `Check`."""
