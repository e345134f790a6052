"""Running a target's passes, with the plugins and the dumps that the options ask for."""

from collections.abc import Sequence
from pathlib import Path

from irkit.api.options import Options
from irkit.ir import CompileError, Op
from irkit.ir.elements import MAX_INLINE_ELEMENTS
from irkit.ir.plugins import load_plugin
from irkit.rewrite import Pass, PassManager
from irkit.rewrite.placement import Placement, placements_of


def lower(module: Op, passes: Sequence[Pass], options: Options) -> None:
    placements = placements_of(map(load_plugin, options.plugins))
    if options.profile:
        placements.append(Placement("time-kernels", after="decompose-pad-and-concat"))
    # The built-in passes are tested with the verifier on; here it would double the time.
    manager = PassManager(passes, verify_each=False, placements=placements)
    if options.dump_directory is None:
        manager.run(module)
        return
    from irkit.syntax import print_op

    text = print_op(module, elide_larger_than=MAX_INLINE_ELEMENTS)
    dump(options, "00-input.mlir", text)
    for number, pass_ in enumerate(manager.passes, 1):
        PassManager([pass_], verify_each=False).run(module)
        before, text = text, print_op(module, elide_larger_than=MAX_INLINE_ELEMENTS)
        if text != before:
            dump(options, f"{number:02}-{pass_.name}.mlir", text)


def dump(options: Options, name: str, text: str) -> None:
    if options.dump_directory is None:
        return
    path = Path(options.dump_directory, name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from None
