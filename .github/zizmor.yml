rules:
  unpinned-uses:
    config:
      policies:
        # The templates name this project by a placeholder, which `watchclock init` replaces.
        OWNER/watchclock/*: ref-pin
        "*": hash-pin
