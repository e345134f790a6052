"""Giving the iterations of loop nests, which have no schedule, to the threads of a launch."""
