"""Where items of work come from, with no AI."""
