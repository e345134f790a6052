"""Building emitted C with the machine's compiler, caching the result, and calling it."""

from irkit.runtime.arguments import Arguments as Arguments
from irkit.runtime.native import NativeFunction as NativeFunction
