"""Compiling a model for use elsewhere, as `irkit-compile` does."""

from typing import Any

from irkit.api import sources
from irkit.api.compiler import checked_options, collector_paused
from irkit.api.options import Options
from irkit.api.targets import lower_to_c
from irkit.deploy import Model
from irkit.deploy.model import check_name
from irkit.dialects import func
from irkit.ir import Op
from irkit.ir.attributes import StringAttr
from irkit.ir.symbols import symbols_of, unique_name
from irkit.passes.general.symbol_dce import SymbolDCE


def compile_ahead(
    source: Any, name: str, options: Options, *, embed_weights: bool, **selection: Any
) -> Model:
    """`selection` has the arguments of `irkit.compile` that choose a part of the source."""
    check_name(name)
    options = checked_options("cpu", options)
    with collector_paused():
        module, entry = sources.load(source, **selection)
        symbol = _isolate(module, entry, name)
        code = lower_to_c(module, options)
    function = symbols_of(module)[symbol]
    assert isinstance(function, func.Func)
    return Model.of(name, function, code, embed_weights)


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
