"""Where irkit keeps what it can make again: parse tables, libraries and compiled functions."""

import os
import sys
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("IRKIT_CACHE_DIR"):
        return Path(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "irkit")
