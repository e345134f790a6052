"""Fails while it is being loaded."""

raise RuntimeError("not today")
