"""Passes that work on any dialect."""
