"""Checks the CUDA target on a machine with a GPU, and times it beside PyTorch if that is there.

Only --prepare needs TensorFlow. Without --cases, the timed functions are checked at small sizes
against the interpreter.
"""

import argparse
import importlib.util
import multiprocessing
import os
import signal
import sys
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

# The machine with the GPU may have only a copy of the checkout.
sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

import gpu_cases
import gpu_workloads
import numpy as np

import irkit
from irkit.api.comparison import median_seconds
from irkit.syntax import parse_module

# Room for the roundings of a deep network, whose sums a GPU takes in another order.
TOLERANCES = {"float16": 1e-2, "bfloat16": 4e-2, "float32": 5e-4, "float64": 1e-9}
TOLERANCES |= {"complex64": TOLERANCES["float32"], "complex128": TOLERANCES["float64"]}
# A result that has cancelled throughout holds only the errors of larger terms.
LEAST_TYPICAL, SAMPLED_ELEMENTS = 1e-2, 100_000

# PyTorch's calls are timed in bursts, which hide the time to launch and to synchronize.
BURST_CALLS, PYTORCH_SECONDS = 20, 0.2


def isolated(limit_seconds, function, *arguments):
    """What is wrong, if anything. A fault on a GPU spoils its process, so each case has its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        try:
            return process.submit(_with_alarm, limit_seconds, function, *arguments).result()
        except BrokenExecutor:
            return f"it crashed, or took more than {limit_seconds} seconds"
        except Exception as error:
            return f"{type(error).__name__}: {error}"


def _with_alarm(seconds, function, *arguments):
    signal.alarm(seconds)
    return function(*arguments)


def are_close(got, want):
    """Element by element, since a norm would hide one wrong edge of one tile."""
    if want.dtype.name not in TOLERANCES:
        return got == want
    wide, tolerance = np.result_type(want, np.float32), TOLERANCES[want.dtype.name]
    got, want = got.astype(wide, copy=False), want.astype(wide, copy=False)
    sample = np.abs(want.ravel()[:SAMPLED_ELEMENTS])
    sample = sample[np.isfinite(sample) & (sample != 0)]
    # Sums cancel, which leaves an error in proportion to a typical element.
    typical = max(np.percentile(sample, 50, method="lower") if sample.size else 0, LEAST_TYPICAL)
    with np.errstate(all="ignore"):
        return np.isclose(got, want, tolerance, tolerance * typical, equal_nan=True)


def mismatch(results, expected):
    results, problems = results if isinstance(results, tuple) else (results,), []
    for number, pair in enumerate(zip(results, expected, strict=True)):
        got, want = map(np.asarray, pair)
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            found, wanted = (f"{array.dtype}{list(array.shape)}" for array in (got, want))
            problems.append(f"result {number}: {found} in place of {wanted}")
        elif len(wrong := np.flatnonzero(~are_close(got, want))):
            at = tuple(map(int, np.unravel_index(wrong[0], want.shape)))
            first = f"first at {list(at)} with {got[at]} for {want[at]}"
            problems.append(f"result {number}: {len(wrong)} of {want.size} differ, {first}")
    return "; ".join(problems) or None


def check_case(path, target):
    """Twice, since the second call finds what the first has left on the device."""
    inputs, expected = gpu_cases.load_arrays(path)
    compiled = irkit.compile(path, target=target)
    return mismatch(compiled(*inputs), expected) or mismatch(compiled(*inputs), expected)


def compile_workload(workload_text, target):
    irkit.compile(parse_module(workload_text), target=target)


def write_own_cases(folder, is_chosen):
    for name, workload in usable(gpu_workloads.RAGGED, is_chosen).items():
        text, inputs = workload.text(), workload.inputs()
        output = irkit.compile(parse_module(text), target="interpreter")(*inputs)
        gpu_cases.save_case(folder / f"{name}.mlir", text, inputs, [output])


def usable(workloads, is_chosen):
    has_bfloat16 = importlib.util.find_spec("ml_dtypes") is not None
    chosen = {name: workload for name, workload in workloads.items() if is_chosen(name)}
    return {name: each for name, each in chosen.items() if has_bfloat16 or each.dtype != "bfloat16"}


def run_all(jobs, arguments):
    """Run named jobs side by side, report those that fail, and give their names."""
    failed = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(lambda job: isolated(arguments.timeout, *job), jobs.values())
        for name, problem in zip(jobs, outcomes, strict=True):
            if problem:
                failed.append(name)
                print(f"FAILED {name}: {problem}", flush=True)
    return failed


def check(arguments, is_chosen):
    """How many cases there were, and how many failed."""
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.cases:
            write_own_cases(Path(scratch), is_chosen)
        paths = sorted(Path(arguments.cases or scratch).glob("*.mlir"))
        jobs = {p.stem: (check_case, p, arguments.target) for p in paths if is_chosen(p.stem)}
        failed = run_all(jobs, arguments)
    print(
        f"{len(jobs) - len(failed)} of {len(jobs)} cases passed on {arguments.target}", flush=True
    )
    return len(jobs), len(failed)


def find_pytorch():
    if importlib.util.find_spec("torch") is None:
        return None
    import torch

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return torch if torch.cuda.is_available() else None


def run_in_pytorch(torch, workload, inputs):
    """Its result, and the seconds of a call. The arrays travel as float32, which NumPy knows."""
    dtype, function = getattr(torch, workload.dtype), workload.in_pytorch(torch)
    tensors = [torch.from_numpy(x.astype(np.float32, copy=False)).to("cuda", dtype) for x in inputs]

    def burst():
        for _ in range(BURST_CALLS):
            function(*tensors)
        torch.cuda.synchronize()

    result = function(*tensors).float().cpu().numpy().astype(workload.dtype, copy=False)
    return result, median_seconds(burst, PYTORCH_SECONDS) / BURST_CALLS


@dataclass(frozen=True)
class Timing:
    flops: int
    bytes: int
    seconds: float
    pytorch_seconds: float | None
    problem: str | None

    @property
    def best_bandwidth(self):
        return self.bytes / min(self.seconds, self.pytorch_seconds or self.seconds)

    def cells(self, copy_bandwidth):
        def rate(seconds):
            if self.flops:
                return f"{self.flops / seconds / 1e12:.4g} TFLOP/s"
            return f"{self.bytes / seconds / 1e9:.4g} GB/s"

        peer, share = self.pytorch_seconds, self.bytes / self.seconds / (copy_bandwidth or np.inf)
        return [
            f"{1e3 * self.seconds:.3f}",
            rate(self.seconds),
            *([rate(peer), f"{peer / self.seconds:.0%}"] if peer else ["", ""]),
            f"{share:.0%}" if copy_bandwidth and not self.flops else "",
            f"WRONG: {self.problem}" if self.problem else "ok",
        ]


def measure(workload, target, torch):
    from irkit.api.cuda import time_on_device

    module, inputs = parse_module(workload.text()), workload.inputs()
    compiled = irkit.compile(module, target=target)
    result, seconds = compiled(*inputs), time_on_device(compiled, *inputs)
    if torch:
        expected, pytorch_seconds = run_in_pytorch(torch, workload, inputs)
    else:
        expected, pytorch_seconds = irkit.compile(module)(*inputs), None
    moved = sum(array.nbytes for array in (*inputs, result))
    return Timing(workload.flops, moved, seconds, pytorch_seconds, mismatch(result, [expected]))


def time_workloads(arguments, is_chosen):
    """How many there were, and how many failed. They compile side by side, and run alone."""
    is_emulated = arguments.target != "cuda"
    workloads = usable(gpu_workloads.SMALL if is_emulated else gpu_workloads.LARGE, is_chosen)
    jobs = {name: (compile_workload, w.text(), arguments.target) for name, w in workloads.items()}
    failed = run_all(jobs, arguments)
    if len(failed) == len(workloads):
        return len(workloads), len(failed)
    torch, copy_bandwidth = None if is_emulated else find_pytorch(), None
    print("| Workload | ms | irkit | PyTorch | Of PyTorch | Of a copy | Result |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name in (name for name in workloads if name not in failed):
        try:
            timing = measure(workloads[name], arguments.target, torch)
        except (irkit.Error, RuntimeError) as error:
            failed.append(name)
            print(f"FAILED {name}: {error}", flush=True)
            continue
        if name == "copy":
            copy_bandwidth = timing.best_bandwidth
        if timing.problem:
            failed.append(name)
        print(f"| {' | '.join([f'`{name}`', *timing.cells(copy_bandwidth)])} |", flush=True)
    return len(workloads), len(failed)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    timed = ", ".join(gpu_workloads.LARGE)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a case, a pattern, or {timed}")
    parser.add_argument("--prepare", type=Path, metavar="DIR", help="write cases there, and stop")
    parser.add_argument("--cases", type=Path, metavar="DIR", help="check the cases prepared there")
    parser.add_argument("--only", choices=["check", "time"], help="leave out the other")
    parser.add_argument("--target", choices=["cuda", "cuda-emulator"], default="cuda")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="cases at a time")
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one case")
    arguments = parser.parse_args()
    if arguments.cases and not any(arguments.cases.glob("*.mlir")):
        parser.error(f"there are no cases in '{arguments.cases}'; write them with --prepare")
    if arguments.jobs < 1 or arguments.timeout < 1:
        parser.error("--jobs and --timeout must be positive")
    return arguments


def main():
    arguments = parse_arguments()

    def is_chosen(name):
        return any(fnmatch(name, pattern) for pattern in arguments.names or ["*"])

    if arguments.prepare:
        count, failures = len(list(gpu_cases.prepare(arguments.prepare, is_chosen))), 0
        print(f"wrote {count} cases to {arguments.prepare}")
    else:
        steps = {"check": check, "time": time_workloads}
        chosen = [step for name, step in steps.items() if arguments.only in (None, name)]
        count, failures = np.sum([step(arguments, is_chosen) for step in chosen], axis=0)
    if not count:
        sys.exit(f"error: nothing is named {' or '.join(arguments.names)}")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
