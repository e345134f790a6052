"""Runs the tests with the irkit of the current environment. The plugin need not be installed."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import lit.formats

config = globals()["config"]  # lit provides it
tests = Path(__file__).resolve().parent

config.name = "irkit-signal"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(tests)
config.test_exec_root = tempfile.mkdtemp(prefix="irkit-signal-")
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

config.environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(tests.parent)
config.environment["IRKIT_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions += [
    (r"\bFileCheck\b", "filecheck"),
    ("%load", "--load-pass-plugin=irkit_signal"),
]
