"""Passes that decide how each kernel is tiled, and lay out its weights to match."""
