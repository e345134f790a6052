"""Running a target's passes, with the plugins and the dumps that the options ask for."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from irkit.api.options import Options
from irkit.api.progress import Advance, progress
from irkit.ir import CompileError, Op
from irkit.ir.elements import MAX_INLINE_ELEMENTS
from irkit.ir.plugins import load_plugin
from irkit.rewrite import Instrumentation, Pass, PassManager
from irkit.rewrite.placement import Placement, placements_of


def lower(module: Op, passes: Sequence[Pass], options: Options) -> None:
    placements = placements_of(map(load_plugin, options.plugins))
    if options.profile:
        placements.append(Placement("time-kernels", after="decompose-pad-and-concat"))
    watchers = [*options.instrumentations]
    if options.dump_directory is not None:
        watchers.insert(0, _Dumps(module, options))
    # The built-in passes are tested with the verifier on; here it would double the time.
    manager = PassManager(passes, verify_each=False, placements=placements)
    with progress("lowering", len(manager.passes)) as advance:
        manager.instrumentations = [*watchers, _Steps(advance)]
        manager.run(module)


class _Steps(Instrumentation):
    def __init__(self, advance: Advance) -> None:
        self._advance, self._count = advance, itertools.count()

    def before(self, pass_: Pass, root: Op) -> None:
        self._advance(next(self._count), pass_.name)


class _Dumps(Instrumentation):
    """Writes the module at the start, and after each pass that changes it."""

    def __init__(self, module: Op, options: Options) -> None:
        self._module, self._options, self._count, self._text = module, options, 0, ""
        self._write("input")

    def after(self, pass_: Pass, root: Op) -> None:
        self._count += 1
        self._write(pass_.name)

    def _write(self, name: str) -> None:
        from irkit.syntax import print_op

        before, self._text = (
            self._text,
            print_op(self._module, elide_larger_than=MAX_INLINE_ELEMENTS),
        )
        if self._text != before:
            dump(self._options, f"{self._count:02}-{name}.mlir", self._text)


def dump(options: Options, name: str, text: str) -> None:
    if options.dump_directory is None:
        return
    path = Path(options.dump_directory, name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from None
