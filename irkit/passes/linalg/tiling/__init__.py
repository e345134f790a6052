"""The parts of `linalg-tile`: building one tile of an op, with the producers that it pulls in."""
