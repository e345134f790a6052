"""`apply-schedules`: give each kernel the schedules that a file has for it.

    %c = linalg.generic ins(%a, %b) outs(%zeros) attrs = {irkit.schedule = {lanes = 8, ...}}

gets whatever `--autotune` found to be faster in place of that attribute. `saved` has the format.
"""

from pathlib import Path

from irkit.dialects.builtin import Module
from irkit.ir import Op, remark
from irkit.passes.schedule.saved import follow, kernels_in, key_of, read_entries
from irkit.passes.target import target_of
from irkit.rewrite import Pass, register_pass


@register_pass("apply-schedules")
class ApplySchedules(Pass):
    """Replace the schedules of the kernels for which a file has some."""

    anchor = Module.name

    file: str = "schedules.json"  # as `--autotune` writes it

    def run(self, root: Op) -> None:
        entries, target = read_entries(Path(self.file)), target_of(root)
        for kernel in kernels_in(root):
            if (key := key_of(kernel, target)) in entries:
                follow(entries[key]["schedules"], kernel)
            else:
                remark(f"no schedules are saved under its key, {key}", kernel.location)
