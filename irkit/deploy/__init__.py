"""Packaging emitted code for use without irkit: as a C library, or as an op of TensorFlow.

A `Model` is emitted code together with what its callers must know. Everything else here makes
files of one, as a dictionary from their names to their contents.
"""

from irkit.deploy.library import (
    shared_library as shared_library,
    source_library as source_library,
    static_library as static_library,
)
from irkit.deploy.model import Files as Files, Model as Model
