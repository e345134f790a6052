"""Compiling a model for use elsewhere, as `irkit-compile` does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from irkit.api import sources
from irkit.api.compiler import checked_options, collector_paused
from irkit.api.cuda import lower_to_cuda
from irkit.api.options import Options
from irkit.api.targets import lower_to_c
from irkit.codegen import CSource
from irkit.codegen.cuda import CudaSource
from irkit.deploy import Files, Model
from irkit.deploy.model import check_name
from irkit.deploy.tf_module import check_keys, op_name
from irkit.deploy.tf_op import tensorflow_op
from irkit.dialects import func
from irkit.ir import CompileError, Op
from irkit.ir.attributes import StringAttr
from irkit.ir.symbols import symbols_of, unique_name
from irkit.passes.general.symbol_dce import SymbolDCE
from irkit.runtime.cuda import NoGpuError, present_architecture


def _lower_for_gpu(module: Op, options: Options) -> CudaSource:
    """With none named and none present, the pipeline has a default."""
    with suppress(NoGpuError):
        options = replace(options, gpu=options.gpu or present_architecture())
    return lower_to_cuda(module, options)


LOWERINGS: dict[str, Callable[[Op, Options], CSource | CudaSource]] = {
    "cpu": lower_to_c,
    "cuda": _lower_for_gpu,
}


def compile_ahead(
    source: Any,
    name: str,
    options: Options,
    *,
    target: str = "cpu",
    embed_weights: bool,
    **selection: Any,
) -> Model:
    """`selection` has the arguments of `irkit.compile` that choose a part of the source."""
    check_name(name)
    options = checked_options(target, options)
    with collector_paused():
        module, entry = sources.load(source, **selection)
        symbol = _isolate(module, entry, name)
        code = LOWERINGS[target](module, options)
    function = symbols_of(module)[symbol]
    assert isinstance(function, func.Func)
    return Model.of(name, function, code, embed_weights)


def compile_tensorflow_op(
    source: Any, name: str, options: Options, gradient: str | None, **selection: Any
) -> Files:
    """`gradient` is another function, or another signature, of the same source."""
    from irkit.frontend.custom_ops import framework_library, header_folder, is_built_in

    model = compile_ahead(source, name, options, embed_weights=True, **selection)
    if is_built_in(op_name(name)):
        raise CompileError(f"TensorFlow already has an op {op_name(name)}; choose another name")
    backward = None
    if gradient is not None:
        chosen: dict[str, Any] = {"signature": gradient, "tags": selection.get("tags")}
        options = replace(options, dump_directory=None, instrumentations=())
        backward = compile_ahead(source, f"{name}_gradient", options, embed_weights=True, **chosen)
        if not sources.is_ir(source):
            check_keys(model, backward)
    return tensorflow_op(model, backward, header_folder(), framework_library())


def _isolate(module: Op, entry: str, name: str) -> str:
    """Leave one public function, named after the model so that two models' symbols differ."""
    for function in module.children():
        if isinstance(function, func.Func) and function.sym_name != entry:
            function.sym_visibility = "private"
    SymbolDCE().run(module)
    symbols = symbols_of(module)
    symbol = unique_name(name, symbols.keys() - {entry})
    symbols[entry].attributes["sym_name"] = StringAttr(symbol)
    for call in module.walk(func.Call):
        if call.callee == entry:
            call.callee = symbol
    return symbol
