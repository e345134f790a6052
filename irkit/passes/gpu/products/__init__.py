"""The parts of a kernel that multiplies matrices: see `gpu-distribute-products`."""
