"""A job as its file and config.yml define it: keys, limits and slots."""
