"""Passes that give tensors their memory."""
