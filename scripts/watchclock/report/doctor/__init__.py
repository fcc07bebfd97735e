"""`doctor`: what the first scheduled run would meet, found now and with no model. A file for each subject."""
