"""Passes on structured ops."""
