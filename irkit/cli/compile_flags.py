"""The flags that `irkit-run` and `irkit-compile` share: which model, and how to compile it."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from irkit.api import Options
from irkit.cli.command import Flags
from irkit.cli.ir_flags import add_plugin_flags
from irkit.cli.reports import Reports, add_report_flags
from irkit.cli.tf_flags import add_tf_flags, tf_arguments
from irkit.passes.target import TARGETS


def add_compile_flags(flags: Flags) -> None:
    flags.add_argument("model", help="an .mlir file, or a TensorFlow or Keras model")
    flags.add_argument(
        "--function", help="which public function of an .mlir file, or signature of a SavedModel"
    )
    flags.add_argument(
        "--cpu", "--target-cpu", default="host", help=f"host (the default), {', '.join(TARGETS)}"
    )
    flags.add_argument("--gpu", default="", help="such as sm_90; default: the GPU present")
    flags.add_argument("--threads", type=int, default=0, help="default: all that the CPU has")
    flags.switch("--fast-math", "allow rewrites that change NaNs, infinities and rounding")
    flags.switch("--fold-scales", "fold constant scales into weights; default: true", default=True)
    flags.switch("--winograd", "allow Winograd's convolution; default: true", default=True)
    flags.add_argument("--schedules", metavar="FILE", help="use what --autotune has found")
    flags.add_argument(
        "--autotune",
        nargs="?",
        type=float,
        const=60,
        default=0,
        metavar="SECONDS",
        help="first search for faster schedules, and add them to that file; default: 60",
    )
    flags.add_argument("--dump-directory", metavar="DIR", help="leave each stage's IR and the C")
    add_report_flags(flags)
    add_plugin_flags(flags)
    add_tf_flags(flags)


def selection_of(flags: Namespace) -> dict[str, Any]:
    """The keyword arguments of `irkit.compile` that choose a part of the model."""
    selection = tf_arguments(flags)
    return selection | {"signature": flags.function or selection["signature"]}


def options_of(flags: Namespace, reports: Reports) -> Options:
    return Options(
        cpu=flags.cpu,
        gpu=flags.gpu,
        threads=flags.threads,
        fast_math=flags.fast_math,
        fold_scales=flags.fold_scales,
        winograd=flags.winograd,
        schedules=flags.schedules
        or (_default_schedules(flags.model) if flags.autotune > 0 else None),
        autotune=flags.autotune,
        plugins=flags.plugins,
        dump_directory=flags.dump_directory,
        instrumentations=reports.instrumentations,
    )


def _default_schedules(model: str) -> str:
    path = f"{Path(model).absolute().stem}.schedules.json"
    print(f"note: to use the schedules again, pass --schedules={path}", file=sys.stderr)
    return path
