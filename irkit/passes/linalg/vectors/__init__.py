"""The parts of `linalg-vectorize`: writing a register tile as straight code on vectors."""
