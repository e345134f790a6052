"""Classifies many images on Dask workers, which get the compiled model and never load TensorFlow.

With no argument it starts two workers on this machine. Give it the address of a scheduler to use
a cluster of your own; its workers need irkit, and a C compiler only if their CPU lacks something.
"""

import sys

import numpy as np
from distributed import Client

import irkit

BATCHES, BATCH_SHAPE = 16, (32, 28, 28, 1)


def build_model():
    from irkit.frontend import load_tensorflow

    keras = load_tensorflow().keras  # `import tensorflow`, without its start-up messages
    keras.utils.set_random_seed(0)
    layers = keras.layers
    hidden = [layers.Conv2D(8, 3, strides=2, activation="relu"), layers.Flatten()]
    return keras.Sequential([keras.Input(BATCH_SHAPE[1:]), *hidden, layers.Dense(10)])


def read_batch(number: int) -> np.ndarray:
    """Stands for reading a file that the worker can reach."""
    return np.random.default_rng(number).standard_normal(BATCH_SHAPE, np.float32)


def classify(number: int, model: irkit.Compiled) -> np.ndarray:
    return model(read_batch(number))


def has_tensorflow() -> bool:
    return "tensorflow" in sys.modules


def connect(address: str | None) -> Client:
    if address:
        return Client(address)
    # Nothing of this cluster listens beyond this machine.
    local = {"host": "127.0.0.1", "dashboard_address": None}
    return Client(n_workers=2, threads_per_worker=1, **local)


def main(address: str | None = None) -> None:
    model = build_model()
    # Dask keeps the cores busy with tasks, so each call gets one thread.
    compiled = irkit.compile(model, shapes=[BATCH_SHAPE], options=irkit.Options(threads=1))
    with connect(address) as client:
        on_workers = client.scatter(compiled, broadcast=True, hash=False)  # pickled once for each
        logits = client.gather(client.map(classify, range(BATCHES), model=on_workers))
        loaded = client.run(has_tensorflow)
    for number, found in enumerate(logits):
        np.testing.assert_allclose(found, model(read_batch(number)), atol=1e-4)
    print(f"{sum(map(len, logits))} images on {len(loaded)} workers; the logits match Keras's")
    print(f"workers that imported TensorFlow: {sum(loaded.values())}")


if __name__ == "__main__":
    main(*sys.argv[1:])
