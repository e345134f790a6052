"""Driving the C compiler."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from irkit.ir import CompileError

# The passes have tiled, unrolled and vectorized already, so -O3 only takes longer.
# Without errno, a square root is one instruction.
_FLAGS = ("-std=gnu11", "-O2", "-fno-math-errno", "-ffp-contract=off", "-fPIC", "-shared")

ISA_FLAGS = {
    "avx512": ("-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", "-mf16c"),
    "avx2": ("-mavx2", "-mfma", "-mf16c"),
    "neon": (),
    "generic": (),
    "plain": (),
}

OPENMP = "-fopenmp"

_OPENMP_PROBE = """
void fill(int *numbers) {
#pragma omp parallel for
  for (int i = 0; i < 64; i++) numbers[i] = i;
}
"""

SHOWN_LINES = 20  # of what a compiler says; the first errors cause the others


@dataclass(frozen=True)
class Language:
    name: str
    file_name: str
    variable: str  # the environment variable that chooses a compiler
    compilers: tuple[str, ...]  # the commands to try without it
    providers: str  # what to install


C = Language("C", "model.c", "CC", ("cc", "gcc", "clang"), "GCC or Clang")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    language: Language = C

    @staticmethod
    def find(language: Language = C) -> "Compiler":
        """The compiler that the language's variable names, with its flags, or else the system's."""
        variable, kind = language.variable, f"{language.name} compiler"
        try:
            words = shlex.split(os.environ.get(variable, ""))
        except ValueError as error:
            raise CompileError(f"cannot read the command in {variable}: {error}") from None
        for name in words[:1] or language.compilers:
            if path := shutil.which(name):
                return Compiler((path, *words[1:]), language)
        if words:
            raise CompileError(f"{variable} names the {kind} '{words[0]}', which was not found")
        raise CompileError(f"no {kind} was found; install {language.providers}, or set {variable}")

    @property
    def identity(self) -> str:
        """Changes when the compiler is upgraded, and costs no process to find out."""
        status = os.stat(self.command[0])
        return f"{self.command} {status.st_size} {status.st_mtime_ns}"

    def build(self, source: str | Sequence[str], flags: Sequence[str]) -> bytes:
        """The contents of a shared library. Several files are compiled at once."""
        texts = [source] if isinstance(source, str) else source
        try:
            with tempfile.TemporaryDirectory(prefix="irkit-") as folder:
                prefixes = [f"{n}-" if n else "" for n in range(len(texts))]
                inputs = [Path(folder, prefix + self.language.file_name) for prefix in prefixes]
                for path, text in zip(inputs, texts, strict=True):
                    path.write_text(text)
                if len(inputs) > 1:
                    with ThreadPoolExecutor(len(inputs)) as pool:
                        inputs = list(pool.map(lambda path: self._compile(path, flags), inputs))
                library = Path(folder, "model.so")
                self._run(*flags, *inputs, "-o", library, "-lm")
                return library.read_bytes()
        except OSError as error:
            raise CompileError(f"cannot build with '{self.command[0]}': {error}") from None

    def _compile(self, path: Path, flags: Sequence[str]) -> Path:
        self._run(*flags, "-c", path, "-o", path.with_suffix(".o"))
        return path.with_suffix(".o")

    def _run(self, *words: str | Path) -> None:
        done = subprocess.run([*self.command, *words], capture_output=True, errors="replace")
        if done.returncode:
            who = f"the {self.language.name} compiler '{self.command[0]}'"
            outcome = f"{who} {_ending(done.returncode)}"
            raise CompileError("\n".join([outcome, *done.stderr.splitlines()[:SHOWN_LINES]]))


def _ending(status: int) -> str:
    killers = (f"was killed by {each.name}" for each in signal.Signals if each == -status)
    return next(killers, f"failed with status {status}")


def flags_for(isa: str) -> tuple[str, ...]:
    return (*_FLAGS, *ISA_FLAGS[isa])


@cache
def has_openmp(compiler: Compiler) -> bool:
    """Try it, and warn the first time that it is missing."""
    try:
        compiler.build(_OPENMP_PROBE, (*_FLAGS, OPENMP))
    except CompileError:
        compiler.build(_OPENMP_PROBE, _FLAGS)  # a compiler that fails anyway is an error
        message = f"'{compiler.command[0]}' has no OpenMP, so compiled code runs on one thread"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
        return False
    return True
