"""Running emitted C as a program of its own, under AddressSanitizer and UBSan."""

import os
import shlex
import subprocess

import numpy as np

from irkit.codegen import emit_c
from irkit.ir.elements import dtype_of


def _descriptor(array):
    data = "".join(f"\\{byte:o}" for byte in array.tobytes())
    sizes = ", ".join(map(str, (*array.shape, 0)))
    copy = f'memcpy(malloc({array.nbytes}), "{data}", {array.nbytes})'
    return f"{{{copy}, {array.ndim}, (int64_t[]){{{sizes}}}}}"


def c_program(module, arguments):
    """Calls the entry point on exact heap blocks, prints the results, and exits with the status."""
    source = emit_c(module)
    outputs = source.entry_points["irkit_run_main"].outputs
    blanks = [np.zeros([n or 0 for n in each.shape], dtype_of(each.element)) for each in outputs]
    nothing = [np.zeros(0)]  # C has no empty arrays
    return f"""{source.text}
        #include <stdio.h>
        int main(void) {{
          irkit_tensor in[] = {{{", ".join(map(_descriptor, [*arguments, *nothing]))}}};
          irkit_tensor out[] = {{{", ".join(map(_descriptor, blanks + nothing))}}};
          const size_t widths[] = {{{", ".join(str(x.itemsize) for x in blanks + nothing)}}};
          void *given[{len(blanks) + 1}];
          for (int i = 0; i <= {len(blanks)}; i++) given[i] = out[i].data;
          void *workspace = aligned_alloc(64, irkit_run_main_workspace_bytes);
          irkit_context context = {{.workspace = workspace}};
          irkit_status status = irkit_run_main(in, out, &context);
          for (int i = 0; i <= {len(blanks)}; i++) {{
            size_t count = 1;
            for (int axis = 0; axis < out[i].rank; axis++) count *= out[i].sizes[axis];
            if (status == IRKIT_OK) fwrite(out[i].data, widths[i], count, stdout);
            free(given[i]);
          }}
          for (int i = 0; i <= {len(arguments)}; i++) free(in[i].data);
          irkit_run_main_release(&context);
          free(context.workspace);
          return status;
        }}"""


def run_sanitized(folder, module, arguments, optimization="-O1"):
    """Build and run a lowered module, which must draw no warning and no report."""
    (folder / "main.c").write_text(c_program(module, arguments))
    flags = f"-Wall -Wextra -Werror {optimization} -fsanitize=address,undefined main.c -o main -lm"
    subprocess.run(shlex.split(f"{os.environ.get('CC', 'cc')} {flags}"), cwd=folder, check=True)
    done = subprocess.run([folder / "main"], capture_output=True)
    assert done.stderr.decode() == ""
    return done
