"""Configures lit to run the RUN lines of each .mlir and .test file against this checkout."""

import atexit
import os
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import lit.formats

config = globals()["config"]  # lit provides it
root = Path(__file__).resolve().parents[2]

sys.path.insert(0, str(root / "test" / "support"))
from external_tools import find_clang, find_mlir_opt  # noqa: E402

config.name = "irkit"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test" / "lit")
config.test_exec_root = tempfile.mkdtemp(prefix="irkit-lit-")
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

# The commands are those of the environment that lit runs in, or else of the one that make sets up.
folders = [Path(sys.executable).parent, root / ".venv" / "bin", root / "tools"]
config.environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(root)
config.environment["IRKIT_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.environment.update({name: os.environ[name] for name in ("CC", "HOME") if name in os.environ})

config.substitutions += [
    (r"\bFileCheck\b", "filecheck"),
    ("%python", sys.executable),
    ("%cc", os.environ.get("CC", "cc")),
    ("%root", str(root)),
]
# In CI every feature counts as available, so that a missing tool fails its tests.
is_ci = os.environ.get("CI") == "true"
for feature, path in (("mlir-opt", find_mlir_opt()), ("clang", find_clang())):
    if path or is_ci:
        config.available_features.add(feature)
    if path:
        config.substitutions.append((rf"(?<![\w/.-])%?{feature}(?![\w.-])", path))
if find_spec("tensorflow") or is_ci:
    config.available_features.add("tensorflow")
