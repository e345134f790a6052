"""Building an op again over other loops: what the passes that fuse, split and merge share."""
