"""The Makefile and the CMakeLists.txt of a library, and the flags that it is built with."""

from irkit.deploy.model import GENERATED, Model
from irkit.passes.target import PLAIN
from irkit.runtime.toolchain import ISA_FLAGS, OPENMP


def model_flags(model: Model) -> list[str]:
    """What the code of the model needs, beside optimization and threads."""
    if model.isa == PLAIN:
        return ["-std=c11"]
    return ["-std=gnu11", "-fno-math-errno", "-fPIC", *ISA_FLAGS[model.isa]]


def makefile(model: Model) -> str:
    name = model.name
    return f"""\
# {GENERATED}. To cross-compile, set CC and AR. To do without threads, set OPENMP to nothing.

CFLAGS ?= -O2
OPENMP ?={f" {OPENMP}" * model.source.uses_threads}
MODEL_FLAGS = {" ".join(model_flags(model))}

all: lib{name}.a {name}_example

{name}.o: {name}.c {name}.h
\t$(CC) $(MODEL_FLAGS) $(OPENMP) $(CFLAGS) -c {name}.c -o $@

lib{name}.a: {name}.o
\t$(AR) rcs $@ {name}.o

lib{name}.so: {name}.c {name}.h
\t$(CC) $(MODEL_FLAGS) $(OPENMP) $(CFLAGS) $(LDFLAGS) -fPIC -shared {name}.c -lm -o $@

{name}_example: main.c example.h {name}.h {name}.o
\t$(CC) -std=c11 $(OPENMP) $(CFLAGS) $(LDFLAGS) main.c {name}.o -lm -o $@

clean:
\trm -f {name}.o lib{name}.a lib{name}.so {name}_example

.PHONY: all clean
"""


def cmake_lists(model: Model) -> str:
    name = model.name
    paragraphs = [
        f"# {GENERATED}. Build it alone, or add_subdirectory() it and link {name}::{name}.",
        f"cmake_minimum_required(VERSION 3.18)\nproject({name} LANGUAGES C)",
        f"add_library({name}_library {name}.c)\n"
        f"add_library({name}::{name} ALIAS {name}_library)\n"
        f"set_target_properties({name}_library PROPERTIES OUTPUT_NAME {name})\n"
        f"target_include_directories({name}_library INTERFACE ${{CMAKE_CURRENT_SOURCE_DIR}})\n"
        f"target_compile_options({name}_library PRIVATE -O2 {' '.join(model_flags(model))})\n"
        f"target_link_libraries({name}_library PRIVATE m)",
        model.source.uses_threads
        * (
            "find_package(OpenMP COMPONENTS C)\n"
            "if(OpenMP_C_FOUND)\n"
            f"  target_link_libraries({name}_library PRIVATE OpenMP::OpenMP_C)\n"
            "endif()"
        ),
        "if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)\n"
        f"  add_executable({name}_example main.c)\n"
        f"  target_link_libraries({name}_example {name}::{name})\n"
        + (not model.embeds_weights) * f"  configure_file({model.weights_file} . COPYONLY)\n"
        + "endif()",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
