"""Random GraphDefs with a field changed: each must end in code or in a diagnostic.

TensorFlow is not asked for its opinion, since a malformed graph can abort it.
"""

from random import Random

import numpy as np
import tensorflow as tf

from fuzzing.cases import Trial, diagnostics_allowed
from fuzzing.graphs import SMALL, random_graph
from irkit.codegen import emit_c
from irkit.frontend import import_tensorflow
from irkit.rewrite import run_pipeline

MUTANTS = 8  # of each graph, which takes longer to build than most take to be refused

INTEGERS = [0, 0, 1, 2, 3, -1, -1, -2, 5, 64, -100, 2**31 - 1]
STRINGS = [b"", b"SAME", b"VALID", b"EXPLICIT", b"NCHW", b"NHWC", b"REFLECT", b"ab,bc->ac", b"\xff"]
TYPES = [tf.float16, tf.float32, tf.float64, tf.int32, tf.int64, tf.uint8, tf.bool, tf.complex64]


def _change_list(numbers, random: Random) -> None:
    action = random.choice(["set", "set", "drop", "add"]) if numbers else "add"
    if action == "set":
        numbers[random.randrange(len(numbers))] = random.choice(INTEGERS)
    elif action == "drop":
        del numbers[random.randrange(len(numbers))]
    else:
        numbers.append(random.choice(INTEGERS))


def _change_shape(shape, random: Random) -> None:
    _change_list(sizes := [each.size for each in shape.dim], random)
    del shape.dim[:]
    for size in sizes:
        shape.dim.add(size=size)


def _change_tensor(tensor, random: Random) -> None:
    if tensor.dtype not in (tf.int32, tf.int64) or random.random() < 0.15:
        _change_shape(tensor.tensor_shape, random)
        return
    array = tf.make_ndarray(tensor)  # most likely axes, sizes or indices
    _change_list(numbers := array.ravel().tolist(), random)
    shape = array.shape if len(numbers) == array.size else [-1]
    tensor.CopyFrom(tf.make_tensor_proto(np.array(numbers, array.dtype).reshape(shape)))


def change_attribute(node, nodes, random: Random) -> None:
    if not node.attr:
        return
    name = "value" if node.op == "Const" else random.choice(sorted(node.attr))
    value = node.attr[name]
    match value.WhichOneof("value") if random.random() < 0.9 else random.choice(["i", "s", None]):
        case "i":
            value.i = random.choice(INTEGERS)
        case "b":
            value.b = not value.b
        case "s":
            value.s = random.choice(STRINGS)
        case "type":
            value.type = random.choice(TYPES).as_datatype_enum
        case "list":
            _change_list(value.list.type if value.list.type else value.list.i, random)
        case "shape":
            _change_shape(value.shape, random)
        case "tensor":
            _change_tensor(value.tensor, random)
        case _:
            del node.attr[name]


def change_input(node, nodes, random: Random) -> None:
    other = random.choice(nodes)
    name = random.choice([*other.input, other.name, other.name, f"{other.name}:1"])
    at = random.randrange(len(node.input) or 1)
    node.input[at : at + 1] = random.choice([[name]] * 4 + [[], [*node.input[at : at + 1], name]])


def change_op(node, nodes, random: Random) -> None:
    """Only to an op of the same graph, so all of them stay numeric."""
    node.op = random.choice([each.op for each in nodes if len(each.input) == len(node.input)])


def check(trial: Trial) -> str:
    random, verdict = trial.random, "diagnosed"
    if not (graph := random_graph(random.getrandbits(32), SMALL)):
        return "skipped"
    inputs, outputs = ",".join(graph.arguments), ",".join(graph.results)
    flags = f"--tf-input-arrays={inputs} --tf-output-arrays={outputs}"
    trial.notes.append(f"irkit-translate --import-tf case.pb {flags} | irkit-opt --lower-to-c")
    for _ in range(MUTANTS):
        mutant = tf.compat.v1.GraphDef.FromString(graph.definition.SerializeToString())
        functions = sorted(mutant.library.function, key=lambda function: function.signature.name)
        nodes = random.choice(
            [mutant.node, *(each.node_def for each in functions if each.node_def)]
        )
        change = random.choice([change_attribute] * 4 + [change_input, change_input, change_op])
        change(node := random.choice(nodes), nodes, random)
        trial.notes.append(f"{change.__name__} of {node.name}")
        trial.files["case.pb"] = mutant.SerializeToString
        with diagnostics_allowed(trial):
            module = import_tensorflow(mutant, inputs=list(graph.arguments), outputs=graph.results)
            run_pipeline(module, "lower-to-c{cpu=avx2 threads=2}", verify_each=False)
            emit_c(module, embed_weights=False)
            verdict = "passed"
    return verdict
