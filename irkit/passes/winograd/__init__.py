"""Winograd's minimal filtering, which convolves with a fraction of the multiplications."""
