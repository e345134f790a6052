"""The 128-bit hash behind the cache's keys and all checksums.

XXH3 keeps up with memory, which matters for weights. A checkout must also run where nothing but
NumPy and Lark is installed, so there the standard library's BLAKE2 takes its place.
"""

import hashlib
from typing import Any

try:
    from xxhash import xxh3_128
except ImportError:
    IS_XXH3 = False
else:
    IS_XXH3 = True

HASH_BYTES = 16


def hasher(data: Any = b"") -> Any:
    """An object like those of `hashlib`, which has been given the bytes of `data`."""
    return xxh3_128(data) if IS_XXH3 else hashlib.blake2b(data, digest_size=HASH_BYTES)


def hash_of(data: Any) -> str:
    return str(hasher(data).hexdigest())
