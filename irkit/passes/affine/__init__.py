"""Passes on the affine dialect."""
