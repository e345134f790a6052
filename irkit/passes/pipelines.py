"""The named pipelines. `docs/architecture.md` says what each stage leaves behind."""

from collections.abc import Sequence

from irkit.dialects.builtin import Module
from irkit.passes.gpu.target import WARP, SetGpuTarget
from irkit.passes.schedule.set_target import SetTarget
from irkit.rewrite import Pass, Pipeline, register_pass
from irkit.rewrite.passes import passes

_TIDYING = ("canonicalize", "cse")

_GRAPH = (
    "tf-functional-control-flow-to-regions",
    "inline",
    "symbol-dce",
    "tf-promote-variables",
    "tf-shape-inference",
    "tf-decompose",
)

_HANDWRITTEN = (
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

_STRUCTURED = ("convert-tf-to-linalg", "linalg-detensorize", "convert-complex-to-standard")

_FUSION = (
    "linalg-fold-unit-extent-dims",
    "canonicalize",
    "linalg-fuse-elementwise-ops",
    "canonicalize",
    "linalg-hoist-products",
    "linalg-fuse-siblings",
)

_KERNELS = (
    "form-kernels",
    "deduplicate-kernels",
    "linalg-collapse-loops",
    "decompose-pad-and-concat",
)

# The ops that make the parts of a longer concatenation tend to be alike, and should share a kernel.
_MAX_JOINED_PARTS = 8

_CPU_OPTIONS: dict[str, dict[str, object]] = {
    "linalg-fuse-siblings": {"reductions": True, "exports": True},
    "form-kernels": {"chains": True, "exports": True, "parts": _MAX_JOINED_PARTS},
    "decompose-pad-and-concat": {"bands": True},
}

_SCHEDULE = ("linalg-widen-rows", "linalg-split-reduction", "select-schedule")

_PACKING = ("pack-constants", "pack-operands")

_TILES = ("linalg-tile", "linalg-vectorize")

_LOOPS = (
    "scf-forall-to-parallel",
    "convert-linalg-to-loops",
    "prefetch-weights",
    "prefetch-rows",
    "convert-complex-to-standard",  # again, for what was hidden in the bodies of named ops
    "arith-emulate-unsupported-floats",
)

_GPU_SCHEDULE = (
    "gpu-merge-fills",
    "gpu-select-schedule",
    "gpu-distribute-products",
    "gpu-distribute-reductions",
    *_TILES,
    "gpu-promote-to-shared-memory",
    "gpu-distribute-tiles",
    "gpu-align-accesses",
)

_GPU_LOOPS = (
    "scf-forall-to-parallel",
    "gpu-inline-calls",
    "gpu-lower-copies",
    "convert-linalg-to-parallel-loops",
    "gpu-serialize-loops",
    "gpu-parallelize-loops",
)

_GPU_LAUNCHES = (
    "gpu-map-parallel-loops",
    "convert-parallel-loops-to-gpu",
    "gpu-place-temporaries",
    "gpu-offload-sequential-code",
    "gpu-lower-reductions",
    "convert-complex-to-standard",
    "arith-emulate-unsupported-floats",
)

_GPU_OPTIONS: dict[str, dict[str, object]] = {
    "convert-tf-to-linalg": {"element_loops": True},
    "linalg-vectorize": {"unscheduled": False},
    "convert-linalg-to-parallel-loops": {"in_registers": True},
    "gpu-map-parallel-loops": {"mapping_policy": "innermost-first", "min_threads": WARP},
}


def _to_linalg(fold_scales: bool) -> list[str]:
    """The stages that every target starts with."""
    scales = ("tf-fold-batch-norm", "canonicalize") if fold_scales else ()
    return [*_GRAPH, *_TIDYING, *scales, *_HANDWRITTEN, *_STRUCTURED, *_TIDYING]


def _math(fast_math: bool) -> list[str]:
    return [*("fast-math", "loop-invariant-code-motion") * fast_math, "approximate-math"]


@register_pass("lower-to-c")
class LowerToC(Pipeline):
    """Lower any mix of tf, linalg and loop ops to what `--mlir-to-c` prints."""

    anchor = Module.name

    cpu: str = ""  # host, avx512, avx2, neon, generic or plain; by default, the module's or host
    threads: int = 0  # by default, as many as that CPU's description has
    fast_math: bool = False  # allow rewrites that change how results are rounded
    fold_scales: bool = True  # multiply constant scales into constant weights
    winograd: bool = True  # convolve with constant filters by Winograd's algorithm, where it pays
    schedules: str = ""  # a file that `--autotune` has written

    def passes(self) -> Sequence[Pass]:
        names = [*_to_linalg(self.fold_scales), *_FUSION, "linalg-split-gates", *_KERNELS]
        names += ["convert-convolutions-to-winograd"] * self.winograd
        names += [*_SCHEDULE, *["apply-schedules"] * bool(self.schedules)]
        names += [*_PACKING, *_TILES, "one-shot-bufferize", *_LOOPS, *_math(self.fast_math)]
        names += ["alternate-buffers", "plan-memory", *_TIDYING, "interleave-vector-chains"]
        options = _CPU_OPTIONS | {"apply-schedules": dict[str, object](file=self.schedules)}
        return [
            SetTarget(self.cpu, self.threads),
            *(passes[name](**options.get(name, {})) for name in names),
        ]


@register_pass("lower-to-cuda")
class LowerToCuda(Pipeline):
    """Lower any mix of tf, linalg, loop and gpu ops to what `--mlir-to-cuda` prints."""

    anchor = Module.name

    gpu: str = ""  # such as "sm_90"; by default, the one that the module names, or else sm_80
    fast_math: bool = False  # allow rewrites that change how results are rounded
    fold_scales: bool = True  # multiply constant scales into constant weights

    def passes(self) -> Sequence[Pass]:
        names = [*_to_linalg(self.fold_scales), "linalg-fold-extensions", *_FUSION, *_KERNELS]
        names += ["gpu-split-reductions", "one-shot-bufferize", *_GPU_SCHEDULE]
        names += [*_GPU_LOOPS, *_GPU_LAUNCHES, *_math(self.fast_math)]
        names += ["gpu-kernel-outlining", "plan-memory", *_TIDYING, "gpu-narrow-indices"]
        return [
            SetGpuTarget(self.gpu),
            *(passes[name](**_GPU_OPTIONS.get(name, {})) for name in names),
        ]
