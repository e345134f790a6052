"""Passes on elementary functions."""
