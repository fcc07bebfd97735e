"""watchclock runs Claude Code with nobody watching, and proves that the work was done.

Every module here is internal. The public surface is the actions, the commands and the files they read and write.
"""

__version__ = "1.0.0"
