"""Passes on hand-written vector code."""
