"""The built-in passes, in folders by level. Each is imported when it is first named."""

from irkit.rewrite.passes import passes

_MODULES = {
    "canonicalize": "general.canonicalize",
    "cse": "general.cse",
    "inline": "general.inline",
    "symbol-dce": "general.symbol_dce",
    "tf-decompose": "tf.decompose",
    "tf-shape-inference": "tf.shape_inference",
    "tf-fold-batch-norm": "tf.fold_batch_norm",
    "convert-tf-to-linalg": "tf.convert_to_linalg",
    "linalg-generalize-named-ops": "linalg.generalize_named_ops",
    "linalg-fold-unit-extent-dims": "linalg.fold_unit_extent_dims",
    "linalg-fuse-elementwise-ops": "linalg.fuse_elementwise_ops",
    "linalg-collapse-loops": "linalg.collapse_loops",
    "linalg-tile": "linalg.tile",
    "linalg-vectorize": "linalg.vectorize",
    "convert-linalg-to-loops": "linalg.convert_to_loops",
    "convert-linalg-to-parallel-loops": "linalg.convert_to_loops",
    "form-kernels": "kernels.form",
    "deduplicate-kernels": "kernels.deduplicate",
    "decompose-pad-and-concat": "kernels.decompose_pad_and_concat",
    "set-target": "schedule.set_target",
    "select-schedule": "schedule.select",
    "pack-constants": "schedule.pack_constants",
    "pack-operands": "schedule.pack_operands",
    "one-shot-bufferize": "buffers.one_shot_bufferize",
    "plan-memory": "buffers.plan_memory",
    "loop-invariant-code-motion": "loop.invariant_code_motion",
    "loop-unroll": "loop.unroll",
    "approximate-math": "math.approximate",
    "fast-math": "math.fast_math",
    "lower-to-c": "pipelines",
}

for _name, _module in _MODULES.items():
    passes.announce(_name, f"{__name__}.{_module}")
