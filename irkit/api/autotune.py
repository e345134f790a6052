"""Searching for schedules with which the hottest kernels of a module run faster.

Each round compiles the whole module with one new plan for every hot kernel, and reads the kernels'
timers. So a plan is judged among the caches and the data that it will really meet, and a round
costs one compilation however many kernels there are.
"""

import math
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np

from irkit.api.comparison import difference
from irkit.api.compiled import Compiled
from irkit.api.options import Options
from irkit.api.profile import kernel_times
from irkit.api.progress import progress
from irkit.api.samples import random_argument
from irkit.codegen.c.text import identifier
from irkit.dialects import conventions, func
from irkit.files.writing import write_whole
from irkit.ir import CompileError, Op
from irkit.ir.diagnostics import Error, ExecutionError
from irkit.ir.elements import ElementsAttr
from irkit.ir.symbols import symbols_of
from irkit.passes.schedule import alternatives, saved
from irkit.passes.schedule.saved import Entries, Plan
from irkit.passes.target import Target, target_of
from irkit.rewrite import Instrumentation, Pass
from irkit.runtime.memory import Array

Build: TypeAlias = Callable[[Op, str, Options], Compiled]

MIN_SHARE = 0.01  # of the time of all kernels: a colder one is not worth compiling anew
MIN_SPEEDUP = 1.03  # anything less may be noise

# Two functions take turns, so that a change in the machine's load meets both.
TURNS, TURN_SECONDS = 3, 0.03


@dataclass
class _Search:
    """The state of the search for one kernel."""

    kernel: func.Func
    target: Target
    tried: list[Plan] = field(default_factory=list)
    best: Plan | None = None  # None until something beats the plan that it came with
    speedup: float = 1.0

    def __post_init__(self) -> None:
        self.key = saved.key_of(self.kernel, self.target)
        self.tried.append(saved.plan_of(self.kernel))
        self._distant = alternatives.for_other_machines(self.kernel, self.target)

    def next_plan(self) -> Plan | None:
        """First the large steps, and then small ones from the best so far."""
        near = alternatives.neighbours(self.kernel, self.best or self.tried[0])
        plan = next((each for each in chain(self._distant, near) if each not in self.tried), None)
        self.tried += [plan] if plan else []
        return plan


class _KernelCollector(Instrumentation):
    """Keeps the kernels, by their names in the C, as they are when their schedules are final."""

    def __init__(self) -> None:
        self.searches: dict[str, _Search] = {}

    def before(self, pass_: Pass, root: Op) -> None:
        for kernel in saved.kernels_in(root) if pass_.name == "pack-constants" else ():
            name = identifier("kernel", kernel.sym_name)
            self.searches[name] = _Search(kernel.clone(), target_of(root))


class _Bench:
    """Compiles the module with other plans, and races that against the module as it was."""

    def __init__(self, module: Op, entry: str, options: Options, build: Build, file: Path) -> None:
        self._module, self._entry, self._build, self._file = module, entry, build, file
        self._options = replace(
            options, autotune=0, profile=True, cache=False, schedules=file, dump_directory=None
        )
        self._entries = _entries_at(Path(options.schedules or ""))
        collector = _KernelCollector()
        self._baseline = self._compile({}, collector)
        self.searches = collector.searches
        self._arguments = _arguments(module, entry, self._baseline, options.samples)
        try:
            self._expected = self._results(self._baseline)
        except ExecutionError as error:
            raise CompileError(
                f"cannot tune, since the model fails on its samples: {error}"
            ) from None

    def hot_kernels(self) -> list[str]:
        times = self._times(self._baseline) if self.searches else {}
        least = MIN_SHARE * sum(times.values())
        return [name for name in self.searches if times.get(name, -1) >= least]

    def speedups(self, plans: dict[str, Plan]) -> dict[str, float]:
        """Of each kernel with its plan. There are none if the plans fail or change the results."""
        entries = {self.searches[name].key: {"schedules": plan} for name, plan in plans.items()}
        try:
            trial = self._compile(entries)
            found = map(difference, self._results(trial), self._expected)
        except Error:
            return {}
        if not all(each.is_acceptable for each in found):
            return {}
        turns = [(self._times(self._baseline), self._times(trial)) for _ in range(TURNS)]
        return {
            name: float(np.median([old[name] / new.get(name, math.inf) for old, new in turns]))
            for name in plans
        }

    def _compile(self, entries: Entries, *watchers: Instrumentation) -> Compiled:
        _write(self._file, self._entries | entries)
        options = replace(self._options, instrumentations=watchers)
        return self._build(self._module.clone(), self._entry, options)

    def _results(self, function: Compiled) -> list[Array]:
        copies = [array.copy() for array in self._arguments]
        results = function.runner(copies)
        pairs = zip(copies, function.inputs, strict=True)
        return [*results, *(copy for copy, parameter in pairs if parameter.is_written)]

    def _times(self, function: Compiled) -> dict[str, float]:
        copies = [array.copy() for array in self._arguments]
        times = kernel_times(lambda: function.runner(copies), function.natives, TURN_SECONDS)
        return {kernel.name: seconds for kernel, _, seconds in times.kernels}


def autotune(module: Op, entry: str, options: Options, build: Build) -> None:
    """Search for about `options.autotune` seconds, and add the gains to `options.schedules`."""
    path, start = Path(options.schedules or ""), time.perf_counter()
    with (
        tempfile.TemporaryDirectory(prefix="irkit-") as folder,
        progress("tuning", options.autotune, is_long=True) as advance,
    ):
        _write(path, _entries_at(path))  # to fail now if that cannot be done, not after the search
        bench = _Bench(module, entry, options, build, Path(folder, "trial.json"))
        searches = {name: bench.searches[name] for name in bench.hot_kernels()}
        round_seconds = spent = time.perf_counter() - start
        # One round is kept in hand, to confirm the winners.
        while spent + 2 * round_seconds < options.autotune and _try_next_plans(bench, searches):
            round_seconds = time.perf_counter() - start - spent
            spent += round_seconds
            faster = sum(search.best is not None for search in searches.values())
            advance(spent, f"{faster} of {len(searches)} hot kernels faster")
        _write(path, _entries_at(path) | _confirmed(bench, searches))


def _try_next_plans(bench: _Bench, searches: dict[str, _Search]) -> bool:
    plans = {name: plan for name, search in searches.items() if (plan := search.next_plan())}
    for name, speedup in bench.speedups(plans).items() if plans else ():
        if speedup > max(searches[name].speedup, MIN_SPEEDUP):
            searches[name].best, searches[name].speedup = plans[name], speedup
    return bool(plans)


def _confirmed(bench: _Bench, searches: dict[str, _Search]) -> Entries:
    """The best of many noisy measurements looks better than it is, so it is measured again."""
    plans = {name: search.best for name, search in searches.items() if search.best}
    speedups = bench.speedups(plans) if plans else {}
    return {
        searches[name].key: {"name": name, "speedup": round(speedup, 2), "schedules": plans[name]}
        for name, speedup in speedups.items()
        if speedup > MIN_SPEEDUP
    }


def _arguments(module: Op, entry: str, model: Compiled, samples: Iterable[Array]) -> list[Array]:
    """The samples or random numbers, and then the first values of the state."""
    function = symbols_of(module)[entry]
    assert isinstance(function, func.Func)
    first = (each.as_dict().get(conventions.STATE) for each in function.arg_attrs)
    state = [value.array for value in first if isinstance(value, ElementsAttr)]
    inputs, rng = model.inputs[: len(model.inputs) - len(state)], np.random.default_rng(0)
    given: Sequence[Array] = list(samples) or [random_argument(p, rng, _REMEDY) for p in inputs]
    return [*map(np.asarray, given), *state]


_REMEDY = "tuning needs its shape, or samples (--input)"


def _entries_at(path: Path) -> Entries:
    return saved.read_entries(path) if path.exists() else {}


def _write(path: Path, entries: Entries) -> None:
    try:
        write_whole(path, [saved.text_of(entries).encode()])
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from None
