"""What an unattended agent may not do. Every tool call pays for these imports, so they stay light."""
