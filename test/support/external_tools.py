"""Finding the programs that some tests compare irkit with."""

import os
import shutil

LLVM_VERSION = 22


def _find_llvm_tool(name: str) -> str | None:
    candidates = (f"{name}-{LLVM_VERSION}", f"/usr/lib/llvm-{LLVM_VERSION}/bin/{name}", name)
    return next(filter(None, map(shutil.which, candidates)), None)


def find_mlir_opt() -> str | None:
    return os.environ.get("MLIR_OPT") or _find_llvm_tool("mlir-opt")


def find_clang() -> str | None:
    return os.environ.get("CLANG") or _find_llvm_tool("clang")


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
