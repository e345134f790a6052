"""What the GPU passes need to know of the IR: where an op can run, its work, and its indices."""
