"""The named pipelines. `docs/architecture.md` says what each stage leaves behind."""

from collections.abc import Sequence

from irkit.dialects.builtin import Module
from irkit.passes.schedule.set_target import SetTarget
from irkit.rewrite import Pass, Pipeline, register_pass
from irkit.rewrite.passes import passes


def _named(*names: str) -> list[Pass]:
    return [passes[name]() for name in names]


@register_pass("lower-to-c")
class LowerToC(Pipeline):
    """Lower any mix of tf, linalg and loop ops to what `--mlir-to-c` prints."""

    anchor = Module.name

    cpu: str = ""  # "host", "avx512", "avx2", "neon" or "generic"; by default, the module's or host
    threads: int = 0  # by default, as many as that CPU's description has
    fast_math: bool = False  # allow rewrites that change how results are rounded
    fold_scales: bool = True  # multiply constant scales into constant weights

    def passes(self) -> Sequence[Pass]:
        graph = _named(
            "inline",
            "symbol-dce",
            "tf-promote-variables",
            "tf-shape-inference",
            "tf-decompose",
            "canonicalize",
            "cse",
        )
        if self.fold_scales:
            graph += _named("tf-fold-batch-norm", "canonicalize")
        handwritten = _named(
            "lower-affine",
            "expand-ops",
            "loop-serialize-reductions",
            "lower-vectors",
            "convert-entry-points",
            "linalg-decompose-aggregates",
            "convert-tensor-to-linalg",
            "convert-elementwise-to-linalg",
            "linalg-lift-products",
        )
        structured = _named(
            "convert-tf-to-linalg",
            "linalg-detensorize",
            "convert-complex-to-standard",
            "canonicalize",
            "cse",
        )
        fusion = _named(
            "linalg-fold-unit-extent-dims",
            "canonicalize",
            "linalg-fuse-elementwise-ops",
            "canonicalize",
            "form-kernels",
            "deduplicate-kernels",
            "linalg-collapse-loops",
            "decompose-pad-and-concat",
        )
        schedule = _named("select-schedule", "pack-constants", "pack-operands")
        tiles = _named("linalg-tile", "linalg-vectorize")
        buffers = _named("one-shot-bufferize")
        loops = _named("scf-forall-to-parallel", "convert-linalg-to-loops", "prefetch-weights")
        # The bodies of named linalg ops have only now come into the open.
        loops += _named("convert-complex-to-standard", "arith-emulate-unsupported-floats")
        if self.fast_math:
            loops += _named("fast-math", "loop-invariant-code-motion")
        loops += _named("approximate-math")
        memory = _named("plan-memory")
        tidying = _named("canonicalize", "cse")
        target = SetTarget(self.cpu, self.threads)
        return [
            target,
            *graph,
            *handwritten,
            *structured,
            *fusion,
            *schedule,
            *tiles,
            *buffers,
            *loops,
            *memory,
            *tidying,
        ]
