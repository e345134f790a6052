"""Times irkit beside other runtimes, and prints the tables of docs/performance.md."""

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TF2ONNX_CATCH_ERRORS", "FALSE")  # else it copies the graph at every step

import numpy as np
import tensorflow as tf
from benchmarking import engines
from benchmarking.chart import chart
from benchmarking.workloads import GROUPS, WORKLOADS
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

# Engines take turns, with a pause in which the threads of the last one stop spinning.
ROUNDS, BURST_SECONDS, PAUSE_SECONDS = 5, 0.12, 0.06

# Of each result, in the L2 norm. In training, rounding flips ReLUs, which moves the gradients.
TOLERANCE, TRAINING_TOLERANCE = 5e-4, 2e-2


@dataclass
class Row:
    ms: dict  # of a call, for each engine that gave the right results
    first: dict  # the seconds from the graph to the first result

    def speed_up(self, peers):
        return min(self.ms[peer] for peer in peers if peer in self.ms) / self.ms["irkit"]


def frozen(function, inputs, batch_is_known=True):
    shapes = [x.shape if batch_is_known else (None, *x.shape[1:]) for x in inputs]
    specs = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, inputs, strict=True)]
    traced = tf.function(lambda *xs: function(*xs), autograph=False).get_concrete_function(*specs)
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def burst(call):
    time.sleep(PAUSE_SECONDS)
    times, deadline = [], time.perf_counter() + BURST_SECONDS
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)  # the first call wakes the threads


def check(results, expected, tolerance):
    for got, want in zip(tf.nest.flatten(results), tf.nest.flatten(expected), strict=True):
        error = np.linalg.norm(np.subtract(got, want)) / np.linalg.norm(want)
        if np.shape(got) != want.shape or not error <= tolerance:
            raise ValueError(f"a result is wrong, by {error:.2g}")


def measure(name, contenders, peers=()):
    """A peer that cannot run the workload is left out. Any other failure ends the benchmark."""
    function, inputs = WORKLOADS[name](np.random.default_rng(0))
    graph, calls, first = frozen(function, inputs), {}, {}
    expected = engines.in_tensorflow(graph, inputs)()
    for label, engine in contenders.items():
        given = frozen(function, inputs, False) if label == "Dynamic batch" else graph
        start = time.perf_counter()
        try:
            results = (call := engine(given, inputs))()
            first[label] = time.perf_counter() - start
            check(
                results, expected, TRAINING_TOLERANCE if name in GROUPS["training"] else TOLERANCE
            )
            calls[label] = call
        except Exception as error:
            if label not in peers:
                raise
            print(f"{label} cannot run {name}: {str(error)[:80]!r}", file=sys.stderr)
    rounds = [{label: burst(call) for label, call in calls.items()} for _ in range(ROUNDS)]
    gc.collect()
    return Row({label: 1e3 * statistics.median(r[label] for r in rounds) for label in calls}, first)


def print_row(name, *cells):
    print(f"| {' | '.join([name, *cells])} |", flush=True)


def print_head(*titles):
    print_row("Workload", *titles)
    print(f"|---|{'--:|' * len(titles)}")


def race(names, chart_path):
    peers, rows = engines.peers(), {}
    print_head("irkit", *peers, "Speed-up")
    for name in names:
        again = {"cached": engines.in_irkit} if name in GROUPS["model"] else {}
        row = rows[name] = measure(name, {"irkit": engines.in_irkit, **again, **peers}, peers)
        times = (f"{row.ms[each]:.3g}" if each in row.ms else "" for each in ("irkit", *peers))
        print_row(f"`{name}`", *times, f"{row.speed_up(peers):.2f}x")
    speed_ups = {
        title: {name: rows[name].speed_up(peers) for name in group if name in rows}
        for title, group in GROUPS.items()
        if group.keys() & rows.keys()
    }
    means = (f"{t} {statistics.geometric_mean(s.values()):.2f}x" for t, s in speed_ups.items())
    print(f"\nGeometric means: {', '.join(means)}.\n")
    print_head("irkit", "From the cache", "XLA")
    for name in (name for name in rows if name in GROUPS["model"]):
        print_row(f"`{name}`", *(f"{rows[name].first[e]:.2f}" for e in ("irkit", "cached", "XLA")))
    if chart_path:
        title = f"irkit's speed-up over the fastest of {', '.join(peers)}"
        Path(chart_path).write_text(chart(title, list(speed_ups.values())))


def vary(names, variants):
    """How many times as long each variant of irkit takes."""
    print_head("irkit, ms", *variants)
    for name in names:
        ms = measure(name, {"irkit": engines.in_irkit, **variants}).ms
        slowdowns = (f"{ms[variant] / ms['irkit']:.2f}x" for variant in variants)
        print_row(f"`{name}`", f"{ms['irkit']:.3g}", *slowdowns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join([*GROUPS, *WORKLOADS]))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--chart", metavar="FILE.svg", help="also draw the speed-ups")
    mode.add_argument("--ablate", action="store_true", help="leave out parts of the pipeline")
    mode.add_argument("--dynamic-batch", action="store_true", help="hide the size of the batch")
    arguments = parser.parse_args()
    names = [name for each in arguments.names or GROUPS for name in GROUPS.get(each, [each])]
    if unknown := set(names) - WORKLOADS.keys():
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as os.environ["IRKIT_CACHE_DIR"]:
        if arguments.ablate:
            vary(names, engines.ABLATIONS)
        elif arguments.dynamic_batch:
            vary(names, {"Dynamic batch": engines.in_irkit})
        else:
            race(names, arguments.chart)


if __name__ == "__main__":
    main()
