"""Writing files so that nobody ever sees a part of one, and the place for those that are kept."""
