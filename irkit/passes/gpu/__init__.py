"""Passes that map work to the blocks and threads of a GPU."""
