"""The parts of `convert-tf-to-linalg` that no single op can do: control flow and variants."""
