"""Each kind of compiled function as JSON, with its arrays in an archive.

This is the format that `docs/saving.md` describes. Later releases must read what this one writes.
"""

import re
from dataclasses import asdict
from typing import Any, TypeAlias

from irkit.api.compiled import Compiled
from irkit.api.options import Options
from irkit.api.state import Stateful, Variable
from irkit.api.targets import Interpreted, TargetBuild
from irkit.codegen import CSource, Parameter, Signature
from irkit.codegen.c.timers import TimedKernel
from irkit.ir import CompileError, Op, Type, types
from irkit.ir.elements import dtype_of
from irkit.ir.plugins import load_plugin
from irkit.passes.target import Target
from irkit.runtime import NativeFunction
from irkit.runtime.archive import ArchiveReader, ArchiveWriter
from irkit.runtime.library import MachineCode, reload_library

Record: TypeAlias = dict[str, Any]

# These belong to the process that saves, and do not affect the results.
_LOCAL_OPTIONS = ("dump_directory", "instrumentations", "schedules", "autotune", "samples")


class Unsavable(Exception):
    """Says why a function has no record."""


def record_of(compiled: Compiled, archive: ArchiveWriter) -> Record:
    from irkit.api.fallback import Hosted, Learning
    from irkit.api.specialization import Variants

    match runner := compiled.runner:
        case NativeFunction():
            return {"kind": "native", **_native_record(runner, archive)}
        case Stateful():
            state = [_variable_record(each, archive) for each in runner.variables()]
            function = record_of(runner.compiled, archive)
            return {"kind": "stateful", "function": function, "state": state}
        case Interpreted():
            return {"kind": "interpreted", **_module_record(runner.module, runner.entry, archive)}
        case Variants(build=TargetBuild() as build):
            return {
                "kind": "specialized",
                **_module_record(runner.module, build.entry, archive),
                "target": build.target,
                "options": _options_record(build.options),
            }
        case Hosted() | Learning() | Variants():
            raise Unsavable("TensorFlow runs some of its ops")
    raise Unsavable("only those for the targets 'cpu' and 'interpreter' can")


def restored(record: Record, archive: ArchiveReader) -> Compiled:
    match record["kind"]:
        case "native":
            return _native(record, archive)
        case "stateful":
            inner, state = restored(record["function"], archive), record["state"]
            pairs = zip(state, inner.inputs[-len(state) :], strict=True)
            return Stateful(inner, [_variable(*pair, archive) for pair in pairs]).as_compiled()
        case "interpreted":
            return Interpreted(_module(record, archive), record["entry"]).as_compiled()
        case "specialized":
            return _specialized(record, archive)
    raise CompileError(f"functions of the kind '{record['kind']}' need a later irkit")


def _native_record(function: NativeFunction, archive: ArchiveWriter) -> Record:
    source, signature, code = function.source, function.signature, function.code
    return {
        "symbol": function.symbol,
        "entry": signature.name,
        "inputs": list(map(_parameter_record, signature.inputs)),
        "outputs": list(map(_parameter_record, signature.outputs)),
        "workspace_bytes": signature.workspace_bytes,
        "weights": list(map(archive.add, function.weights)),
        "source": archive.add_text(source.text),
        "target": asdict(source.target),
        "uses_threads": source.uses_threads,
        "timed_kernels": list(map(asdict, source.timed_kernels)),
        "machine_code": {
            "library": archive.add(code.contents),
            "thread_pool": archive.add(code.thread_pool),
            "platform": code.platform,
            "features": sorted(code.features),
        },
    }


def _native(record: Record, archive: ArchiveReader) -> Compiled:
    inputs, outputs = (tuple(map(_parameter, record[side])) for side in ("inputs", "outputs"))
    signature = Signature(record["entry"], inputs, outputs, record["workspace_bytes"])
    source = CSource(
        archive.get_text(record["source"]),
        Target(**record["target"]),
        {record["symbol"]: signature},
        (),
        record["uses_threads"],
        tuple(TimedKernel(**k | {"nodes": tuple(k["nodes"])}) for k in record["timed_kernels"]),
    )
    library = reload_library(source, _machine_code(record["machine_code"], archive))
    weights = list(map(archive.get, record["weights"]))
    function = NativeFunction(source, record["symbol"], library, weights)
    return Compiled(signature, function, source.text)


def _machine_code(record: Record, archive: ArchiveReader) -> MachineCode:
    library, pool = (archive.get(record[name]).tobytes() for name in ("library", "thread_pool"))
    return MachineCode(library, pool, record["platform"], frozenset(record["features"]))


def _parameter_record(parameter: Parameter) -> Record:
    return vars(parameter) | {"element": str(parameter.element)}


def _parameter(record: Record) -> Parameter:
    shape = None if record["shape"] is None else tuple(record["shape"])
    flags = record["is_written"], record["is_allocated"]
    return Parameter(record["name"], _element(record["element"]), shape, *flags)


def _element(spelling: str) -> Type:
    """The parser would take longer to start than all the rest of loading."""
    if integer := re.fullmatch(r"([su]?)i(\d+)", spelling):
        return types.IntegerType(int(integer[2]), integer[1])
    floats = types.f16, types.bf16, types.f32, types.f64
    others = types.index, *floats, *map(types.ComplexType, floats)
    return next(element for element in others if str(element) == spelling)


def _variable_record(variable: Variable, archive: ArchiveWriter) -> Record:
    value = variable.value
    return {"data": archive.add(value), "shape": value.shape, "is_unseeded": variable.is_unseeded}


def _variable(record: Record, parameter: Parameter, archive: ArchiveReader) -> Variable:
    value = archive.get(record["data"]).view(dtype_of(parameter.element))
    return Variable(value.reshape(record["shape"]), record["is_unseeded"])


def _module_record(module: Op, entry: str, archive: ArchiveWriter) -> Record:
    from irkit.syntax import print_op

    return {"module": archive.add_text(print_op(module, debug_info=True)), "entry": entry}


def _module(record: Record, archive: ArchiveReader) -> Op:
    from irkit.syntax import parse_module

    module: Op = parse_module(archive.get_text(record["module"]), "<saved function>")
    return module


def _options_record(options: Options) -> Record:
    portable = {name: value for name, value in vars(options).items() if name not in _LOCAL_OPTIONS}
    return portable | {"plugins": list(map(str, options.plugins))}


def _specialized(record: Record, archive: ArchiveReader) -> Compiled:
    from irkit.api.specialization import Variants

    options = Options(**record["options"])
    for plugin in options.plugins:
        load_plugin(plugin)
    build = TargetBuild(record["target"], record["entry"], options)
    return Variants(_module(record, archive), build.entry, build).as_compiled()
