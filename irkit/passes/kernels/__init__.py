"""Passes that divide a function into kernels."""
