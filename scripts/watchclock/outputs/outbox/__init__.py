"""The outbox: Markdown files in which the work asks watchclock to send something."""
