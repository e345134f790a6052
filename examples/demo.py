"""Takes Keras's MobileNetV2 from a SavedModel to native code, and races it against TensorFlow.

The IR after each stage, and the C, are left in build/demo/ for you to read.
"""

import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np

import irkit
from irkit.frontend import load_tensorflow
from irkit.testing import compare, median_seconds

tf = load_tensorflow()  # `import tensorflow`, without its start-up messages

FOLDER = Path(__file__).resolve().parents[1] / "build" / "demo"
SHAPE = (1, 224, 224, 3)


def save_mobilenet(path: Path, rng: np.random.Generator) -> None:
    """The weights are random, so nothing is downloaded."""
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.applications.MobileNetV2(weights=None, classifier_activation=None)
    # With untrained statistics every logit is zero, and any result would pass the check.
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(rng.standard_normal((4, *SHAPE[1:]), np.float32), training=True)
    model.export(path, input_signature=[tf.TensorSpec(SHAPE, name="image")], verbose=False)


def main() -> int:
    shutil.rmtree(FOLDER, ignore_errors=True)
    rng, saved_model = np.random.default_rng(0), FOLDER / "saved_model"
    print(f"Saving MobileNetV2 to {os.path.relpath(saved_model)}", flush=True)
    save_mobilenet(saved_model, rng)

    start = time.perf_counter()
    compiled = irkit.compile(saved_model, options=irkit.Options(dump_directory=FOLDER))
    print(f"Compiled in {time.perf_counter() - start:.1f} s, which includes printing each stage:")
    for path in [*sorted(FOLDER.glob("*.mlir")), FOLDER / "model.c"]:
        print(f"  {os.path.relpath(path):60}{len(path.read_bytes().splitlines()):7} lines")
    print(f"All intermediate values fit in {compiled.workspace_bytes / 1e6:.1f} MB.")

    image = rng.standard_normal(SHAPE, np.float32)
    loaded, tensor = tf.saved_model.load(saved_model), tf.constant(image)
    (found,) = compare(compiled, loaded.serve, image).differences
    print(f"Against TensorFlow: {found}")
    if not found.is_acceptable:
        return 1
    theirs = median_seconds(lambda: loaded.serve(tensor))
    ours = median_seconds(lambda: compiled(image))
    print(f"TensorFlow {1e3 * theirs:7.2f} ms")
    print(f"irkit      {1e3 * ours:7.2f} ms  ({theirs / ours:.1f} times as fast)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
