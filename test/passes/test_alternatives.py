"""Every schedule that the search may try must compute the same."""

from dataclasses import replace

import numpy as np
from small_models import WEIGHTS, dense

import irkit
from irkit.passes.schedule import alternatives, saved
from irkit.passes.target import target_of
from irkit.rewrite import Instrumentation


class Kernel(Instrumentation):
    def after(self, pass_, root):
        if pass_.name == "select-schedule":
            (kernel,) = saved.kernels_in(root)
            self.op, self.target = kernel.clone(), target_of(root)


def test_alternatives_differ_and_are_right(tmp_path):
    weights = np.tile(WEIGHTS, (2, 9))[:, :70]
    x = np.arange(101 * 32, dtype=np.float32).reshape(101, 32) % 7
    kernel, options = Kernel(), irkit.Options(cpu="generic", threads=2)
    irkit.compile(dense(weights, "101"), options=replace(options, instrumentations=[kernel]))
    plans = [first := saved.plan_of(kernel.op)]
    distant = list(alternatives.for_other_machines(kernel.op, kernel.target))
    near = list(alternatives.neighbours(kernel.op, first))
    assert near and first not in near and any(plan != first for plan in distant)

    path, key, sources = tmp_path / "file.json", saved.key_of(kernel.op, kernel.target), set()
    for plan in distant + near:
        if plan not in plans:
            plans.append(plan)
            path.write_text(saved.text_of({key: {"schedules": plan}}))
            compiled = irkit.compile(
                dense(weights, "101"), options=replace(options, schedules=path)
            )
            np.testing.assert_array_equal(compiled(x), x @ weights)
            sources.add(compiled.source)
    assert len(sources) > 4
