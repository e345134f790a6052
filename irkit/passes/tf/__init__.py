"""Passes on TensorFlow graphs."""
