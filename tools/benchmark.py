"""Times irkit beside TensorFlow and XLA, and prints the table of docs/performance.md."""

import argparse
import os
import statistics
import tempfile
import time

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf
from benchmark_workloads import WORKLOADS
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import irkit
from irkit.api.comparison import difference

# Engines take turns, with a pause in which the threads of the last one stop spinning.
ROUNDS, BURST_SECONDS, PAUSE_SECONDS = 7, 0.15, 0.06


def frozen(function, inputs, batch_is_known=True):
    shapes = [x.shape if batch_is_known else (None, *x.shape[1:]) for x in inputs]
    specs = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, inputs, strict=True)]
    traced = tf.function(lambda *xs: function(*xs), autograph=False).get_concrete_function(*specs)
    return convert_variables_to_constants_v2(traced)


def in_tensorflow(graph, inputs, jit_compile):
    function = tf.function(lambda *xs: graph(*xs), jit_compile=jit_compile)
    tensors = [tf.constant(x) for x in inputs]  # spares TensorFlow a copy in each call
    return lambda: tf.nest.flatten(function(*tensors))[0]


def in_irkit(graph, inputs):
    compiled = irkit.compile(graph)
    return lambda: compiled(*inputs)


def burst(run):
    time.sleep(PAUSE_SECONDS)
    run()
    times, deadline = [], time.perf_counter() + BURST_SECONDS
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(name):
    """One row of the table."""
    function, inputs = WORKLOADS[name](np.random.default_rng(0))
    graph = frozen(function, inputs)
    engines = {
        "tf": lambda: in_tensorflow(graph, inputs, False),
        "xla": lambda: in_tensorflow(graph, inputs, True),
        "irkit": lambda: in_irkit(graph, inputs),
    }
    if inputs[0].shape[0] == 1:
        engines["dynamic"] = lambda: in_irkit(frozen(function, inputs, False), inputs)
    runs, first, results = {}, {}, {}
    for engine, prepare in engines.items():
        start = time.perf_counter()
        runs[engine] = prepare()
        results[engine] = np.asarray(runs[engine]())
        first[engine] = time.perf_counter() - start
        if not (found := difference(results[engine], results["tf"])).is_acceptable:
            raise SystemExit(f"{name} on {engine}: {found}")
    rounds = [{engine: burst(run) for engine, run in runs.items()} for _ in range(ROUNDS)]
    ms = {engine: 1e3 * statistics.median(each[engine] for each in rounds) for engine in runs}
    times = [f"{ms[e]:.3g}" if e in ms else "" for e in ("irkit", "dynamic", "tf", "xla")]
    speed_up = f"{min(ms['tf'], ms['xla']) / ms['irkit']:.1f}x"
    return [f"`{name}`", *times, speed_up, f"{first['irkit']:.1f} / {first['xla']:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    names = parser.parse_args().names or list(WORKLOADS)
    if unknown := set(names) - WORKLOADS.keys():
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    head = ["Workload", "irkit", "Dynamic batch", "TensorFlow", "XLA", "Speed-up", "First result"]
    print(f"| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    with tempfile.TemporaryDirectory() as os.environ["IRKIT_CACHE_DIR"]:
        for name in names:
            print(f"| {' | '.join(measure(name))} |", flush=True)


if __name__ == "__main__":
    main()
