"""Compiles a model and runs it, and on request checks and times it."""

import io
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import irkit
from irkit.api.comparison import median_seconds
from irkit.api.samples import random_argument
from irkit.api.sources import is_ir
from irkit.cli import terminal
from irkit.cli.command import Flags, run_command
from irkit.cli.compile_flags import add_compile_flags, options_of, selection_of
from irkit.cli.files import write_output
from irkit.cli.reports import Reports, reporting
from irkit.codegen import Parameter
from irkit.ir.diagnostics import Diagnostic
from irkit.runtime.memory import Array
from irkit.testing import Report

# Of a larger result, only the corners are printed.
_SHOWN_ELEMENTS = 64

# Arrays in the wrong order override the model's shapes, and so fail far from the cause.
_ORDER = Diagnostic(
    "note",
    "the arrays of --input set the shapes, in the order in which `irkit-translate --describe` "
    "lists the inputs; --tf-input-arrays gives another",
)


def _flags() -> Flags:
    flags = Flags("irkit-run", __doc__)
    add_compile_flags(flags)
    for name, help in (
        ("--input", "one array for each argument; default: random numbers"),
        ("--output", "where to save each result, in place of printing it"),
    ):
        flags.add_argument(name, action="extend", nargs="+", metavar="X.npy", help=help)
    flags.add_argument("--seed", type=int, default=0, help="for random inputs; default: 0")
    flags.switch("--check", "compare with TensorFlow, or for .mlir with the interpreter")
    flags.switch("--benchmark", "time a call; with --check, time TensorFlow too")
    flags.switch("--profile", "time each kernel, and compare it with the machine's limits")
    flags.switch("--fallback", "let TensorFlow run the ops that irkit cannot lower")
    flags.add_argument(
        "--target", default="cpu", help="cpu (the default), cuda, cuda-emulator or interpreter"
    )
    return flags


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(lambda: _run(_flags().read(arguments)))


def _run(flags: Namespace) -> int:
    with reporting(flags, flags.model) as reports:
        return _compile_and_call(flags, reports)


def _compile_and_call(flags: Namespace, reports: Reports) -> int:
    selection = selection_of(flags)
    given = [_load(path) for path in flags.input or ()]
    compiled = _compile_for(given, selection, flags, reports)
    written = [position for position, each in enumerate(compiled.inputs) if each.is_written]
    outputs = [*compiled.outputs, *(compiled.inputs[position] for position in written)]
    if flags.output and len(flags.output) != len(outputs):
        counts = f"{len(flags.output)} files, but there are {len(outputs)} results"
        raise irkit.CompileError(f"--output names {counts}")
    rng = np.random.default_rng(abs(flags.seed))
    inputs = given or [_random(parameter, rng) for parameter in compiled.inputs]
    results = _results(compiled, inputs, written)
    _report(outputs, results, flags.output)
    is_right, timed = True, dict[str, Callable[..., Any]](irkit=compiled)
    if flags.check:
        reference = _reference(flags.model, selection)
        is_right = _check(outputs, results, _results(reference, inputs, written))
        timed |= {} if is_ir(flags.model) else {"TensorFlow": reference}
    for name, function in timed.items() if flags.benchmark else ():
        print(f"{name}: {1e3 * median_seconds(partial(function, *inputs)):.3f} ms per call")
    if flags.profile:
        reports.profile = compiled.profile(*inputs)
        print(reports.profile)
    return 0 if is_right else 1


def _compile_for(
    given: Sequence[Array], selection: dict[str, Any], flags: Namespace, reports: Reports
) -> irkit.Compiled:
    """If `selection` has no shapes, it gets those of the given arrays."""
    options = replace(options_of(flags, reports), profile=flags.profile, samples=given)
    sets_shapes = bool(given) and selection["shapes"] is None and not is_ir(flags.model)
    if sets_shapes:
        selection["shapes"] = [array.shape for array in given]
    try:
        return irkit.compile(
            flags.model, **selection, target=flags.target, fallback=flags.fallback, options=options
        )
    except irkit.CompileError as error:
        if sets_shapes and len(given) > 1 and not selection["inputs"]:
            error.diagnostic = replace(error.diagnostic, notes=(*error.diagnostic.notes, _ORDER))
        raise


def _random(parameter: Parameter, rng: np.random.Generator) -> Array:
    """Most models leave only their batch open. For other sizes there is no safe guess."""
    shape = parameter.shape
    if shape and shape[0] is None and None not in shape[1:]:
        terminal.show(f"note: '{parameter.name}' is {parameter}; taking a batch of 1")
        parameter = replace(parameter, shape=(1, *shape[1:]))
    return random_argument(parameter, rng, "give --input or --tf-input-shapes")


def _load(path: str) -> Array:
    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise irkit.CompileError(f"'{path}' is not a .npy file of numbers: {error}") from None


def _results(
    function: Callable[..., Any], inputs: Sequence[Array], written: Sequence[int]
) -> list[Array]:
    """What a call returns, and then the buffers that it changes, which are its own copies."""
    copies = [array.copy() for array in inputs]
    results = function(*copies)
    returned = results if isinstance(results, tuple | list) else [results]
    return [*returned, *(copies[position] for position in written)]


def _report(outputs: Sequence[Parameter], results: Sequence[Array], paths: Sequence[str]) -> None:
    for position, (output, result) in enumerate(zip(outputs, results, strict=True)):
        if paths:
            np.save(contents := io.BytesIO(), result)
            write_output(paths[position], contents.getvalue())
        else:
            print(f"{output.name}: {replace(output, shape=np.shape(result))}")
            print(np.array2string(result, threshold=_SHOWN_ELEMENTS, edgeitems=2))


def _reference(model: str, selection: dict[str, Any]) -> Callable[..., Any]:
    if is_ir(model):
        return irkit.compile(model, **selection, target="interpreter")
    from irkit.frontend import tensorflow_reference

    return tensorflow_reference(model, **selection)


def _check(outputs: Sequence[Parameter], got: Sequence[Array], want: Sequence[Array]) -> bool:
    if not outputs:
        raise irkit.CompileError("there are no results to check")
    report = Report.of(got, want)
    for output, found in zip(outputs, report.differences, strict=False):
        print(f"check {output.name}: {found}")
    return report.is_acceptable


if __name__ == "__main__":
    sys.exit(main())
