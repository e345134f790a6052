"""Passes that rewrite the ops of hand-written programs in those that the other passes know."""
