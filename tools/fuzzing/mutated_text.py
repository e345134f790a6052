"""The IR of the tests, changed a little and lowered: it must end in code or in a diagnostic."""

import functools
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fuzzing.cases import Trial, diagnostics_allowed
from irkit.cli.roundtrip import verify_roundtrip
from irkit.codegen import emit_c
from irkit.codegen.cuda import emit_cuda
from irkit.interpreter.semantics_check import SemanticsCheck
from irkit.ir import Op, verify
from irkit.rewrite import run_pipeline
from irkit.rewrite.passes import passes
from irkit.syntax import parse_module, print_op

TESTS = Path(__file__).resolve().parents[2] / "test"

# Most mutants do not verify, which is cheap to find out, and only the others reach the passes.
ATTEMPTS = 12

NUMBER = r"(?<![\w%#.^@])\d+|(?<=[\d?]x)\d+"
NUMBERS = ["0", "0", "1", "1", "2", "3", "7", "33", "-1", "1000", "2147483648"]
ELEMENT = r"(?:(?<=x)|\b)(?:b?f16|f32|f64|i1|i8|i16|i32|i64|index)\b"
ELEMENTS = ["f16", "bf16", "f32", "f64", "i1", "i8", "i32", "i64", "index", "complex<f32>", "ui8"]
VALUE, OP_NAME, TOKEN = r"%\w+", r"\b[a-z]+\.[A-Za-z_]\w+", r"[%#!@^]?[\w.]+|\S"
EMITTERS = {"lower-to-c{cpu=avx2 threads=2}": emit_c, "lower-to-cuda": emit_cuda}


@dataclass(frozen=True)
class Sample:
    path: Path
    text: str
    pipelines: tuple[str, ...]  # those that its own test runs
    is_executed: bool  # whether that test compares its results before and after them


@functools.cache
def samples() -> list[Sample]:
    found = []
    for path in sorted(TESTS.rglob("*.mlir")):
        text = path.read_text(encoding="utf-8")
        commands = re.findall(r"irkit-opt ([^|\n]*)", re.sub(r"\\\n// RUN:", "", text))
        pipelines = tuple(filter(None, map(_pipeline_of, commands)))
        is_executed = all("--verify-semantics" in command for command in commands)
        for part in text.split("// -----"):
            if "expected-error" not in part and "func" in (part := re.sub(r"//.*\n", "\n", part)):
                found.append(Sample(path.relative_to(TESTS), part, pipelines, is_executed))
    return found


def _pipeline_of(command: str) -> str:
    flags = re.findall(r"""--([\w-]+)(?:=('[^']*'|"[^"]*"|\S+))?""", command)
    known = set(passes.names())
    options = [(name, value.strip("'\"")) for name, value in flags if name in known]
    return ",".join(f"{name}{{{value}}}" if value else name for name, value in options)


def _replace(text: str, random: Random, pattern: str, others: list[str], everywhere: bool) -> str:
    """Replace a match by one of `others`, or else by another match."""
    if not (matches := list(re.finditer(pattern, text))):
        return text
    old, new = random.choice(matches), random.choice(others or [match[0] for match in matches])
    if everywhere:  # so that the types still agree
        return re.sub(pattern, lambda match: new if match[0] == old[0] else match[0], text)
    return text[: old.start()] + new + text[old.end() :]


def _move_line(text: str, random: Random) -> str:
    lines = [line for line in text.split("\n") if line.strip()]
    line = lines.pop(at := random.randrange(len(lines)))
    for _ in range(random.choice([0, 1, 2])):
        lines.insert(at + random.randint(-2, 2), line)
    return "\n".join(lines)


def mutated(text: str, random: Random) -> str:
    replacements = [
        (NUMBER, NUMBERS, True),
        (NUMBER, NUMBERS, True),
        (NUMBER, NUMBERS, False),
        (r"(?<=[<x])(?:\d+|\?)(?=x)", ["?", "?", "0", "1"], True),
        (ELEMENT, ELEMENTS, True),
        (VALUE, [], False),
        (VALUE, [], False),
        (OP_NAME, [], False),
        (r'"parallel"|"reduction"', ['"parallel"', '"reduction"'], False),
        (TOKEN, [], False),
    ]
    for _ in range(random.choice([1, 1, 2, 3])):
        replacement = random.choice([*replacements, None])
        text = _replace(text, random, *replacement) if replacement else _move_line(text, random)
    return text


def _valid_mutant(trial: Trial, sample: Sample) -> Op | None:
    for _ in range(ATTEMPTS):
        text = mutated(sample.text, trial.random)
        trial.files["case.mlir"] = lambda text=text: text
        with diagnostics_allowed(trial):
            verify(module := parse_module(text, "case.mlir"))
            if text != sample.text:
                return module
    return None


def _has_defined_results(module: Op) -> bool:
    """Not if it may have a race, or sums of halves, or take too long to interpret."""
    return not re.search(
        r"loop\.(parallel|forall)|gpu\.|f16|\b1000(\b|x)|2147483648", print_op(module)
    )


def check(trial: Trial) -> str:
    # Chosen so, most cases stay the same when a test is added.
    salt = trial.random.randbytes(8)
    sample = min(samples(), key=lambda each: hashlib.sha1(salt + each.text.encode()).digest())
    trial.notes.append(f"a mutant of {sample.path}")
    if not (module := _valid_mutant(trial, sample)):
        return "diagnosed"
    verify_roundtrip(module, allow_unregistered=False)
    use_own = sample.pipelines and trial.chance(0.5)
    pipeline = trial.random.choice(sample.pipelines if use_own else list(EMITTERS))
    trial.notes.append(f"irkit-opt case.mlir --pass-pipeline='builtin.module({pipeline})'")
    with diagnostics_allowed(trial):
        is_compared = use_own and sample.is_executed and _has_defined_results(module)
        run_pipeline(
            module, pipeline, instrumentations=[SemanticsCheck(module)] if is_compared else []
        )
        if emit := EMITTERS.get(pipeline):
            emit(module, embed_weights=False)
        return "passed"
    return "diagnosed"
