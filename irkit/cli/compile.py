"""Compiles a model into a C library that needs no Python, or into an op of TensorFlow."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from irkit import deploy
from irkit.api import Options
from irkit.api.export import LOWERINGS, compile_ahead, compile_tensorflow_op
from irkit.cli.command import Flags, run_command
from irkit.cli.compile_flags import add_compile_flags, options_of, selection_of
from irkit.cli.files import write_folder
from irkit.cli.reports import reporting
from irkit.deploy.model import GENERATED
from irkit.ir import CompileError

_LIBRARIES = {
    "source": deploy.source_library,
    "static": deploy.static_library,
    "shared": deploy.shared_library,
}


def _flags() -> Flags:
    flags = Flags("irkit-compile", __doc__)
    flags.add_argument("-o", dest="output", required=True, metavar="DIR", help="where to write")
    flags.add_argument("--name", default="model", help="of the files and functions; default: model")
    flags.add_argument(
        "--emit",
        choices=[*_LIBRARIES, "tf-op"],
        default="source",
        help="C with an example and build files (the default), a library, or an op",
    )
    flags.add_argument(
        "--weights", choices=["file", "embedded"], help="where they go; default: NAME.weights"
    )
    flags.add_argument("--target", choices=list(LOWERINGS), default="cpu", help="default: cpu")
    flags.add_argument("--gradient", metavar="FUNCTION", help="for tf-op: the op's gradient")
    add_compile_flags(flags)
    return flags


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(lambda: _compile(_flags().read(arguments)))


def _compile(flags: Namespace) -> None:
    with reporting(flags, flags.model) as reports:
        folder, files = Path(flags.output), _files(flags, options_of(flags, reports))
    kept = [name for name in files if _is_the_users(folder / name, flags.name)]
    write_folder(folder, {name: files[name] for name in files if name not in kept})
    for name in kept:
        print(f"warning: kept '{folder / name}', which irkit did not write", file=sys.stderr)


def _files(flags: Namespace, options: Options) -> deploy.Files:
    request, selection = (flags.model, flags.name, options), selection_of(flags)
    if flags.emit == "tf-op":
        if flags.weights == "file" or flags.target != "cpu":
            raise CompileError("--emit=tf-op needs the target 'cpu', and embeds the weights")
        return compile_tensorflow_op(*request, flags.gradient, **selection)
    if flags.gradient:
        raise CompileError("--gradient needs --emit=tf-op")
    is_embedded = flags.weights == "embedded"
    model = compile_ahead(*request, target=flags.target, embed_weights=is_embedded, **selection)
    return _LIBRARIES[flags.emit](model)


def _is_the_users(path: Path, model_name: str) -> bool:
    """The library's own files were asked for. A Makefile or a model.py may be somebody's work."""
    is_asked_for = path.stem in (model_name, f"lib{model_name}") and path.suffix != ".py"
    if is_asked_for or not path.is_file():
        return False
    with path.open("rb") as file:
        return GENERATED.encode() not in file.readline()


if __name__ == "__main__":
    sys.exit(main())
