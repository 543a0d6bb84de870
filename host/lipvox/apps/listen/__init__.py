"""Listening to devices or a file, and which commands count."""
