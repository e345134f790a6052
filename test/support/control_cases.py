"""Programs with control flow and tensor lists, each with the arguments to call it with."""

import numpy as np
from tensorflow_oracle import tf

raw, v1 = tf.raw_ops, tf.compat.v1
_random = np.random.default_rng(0)


def floats(*shape):
    return _random.standard_normal(shape).astype(np.float32)


def with_gradient(function):
    def both(x, *others):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x, *others)
            loss = tf.reduce_sum(tf.sin(y))
        return y, tf.convert_to_tensor(tape.gradient(loss, x))

    return both


def branches(x, n):
    chosen = tf.cond(n > 2, lambda: (x + 1, x[1:], x), lambda: (x * 2, x[:1], x))
    cases = [lambda: x, lambda: -x, lambda: x * x]
    known = tf.cond(tf.size(x) > 1, lambda: x, lambda: x[0])
    return chosen, known, [tf.switch_case(i, cases) for i in (n - 3, n - 2, n, -n)]


def counted_loops(x, n):
    def power(start, stop, **options):
        step = lambda i, y, unused: (i + 1, y * x + tf.cast(i, x.dtype), unused + y)  # noqa: E731
        return tf.while_loop(lambda i, *_: i < stop, step, (start, x, x), **options)[:2]

    wide = tf.cast(n, tf.int64)
    return power(1, n), power(n, 1), power(0, n, maximum_iterations=2), power(wide - 2, wide)


def loops_on_data(x, n):
    halved = tf.while_loop(lambda y: tf.reduce_max(y) > 0.1, lambda y: [y / 2], [x])
    swapped = tf.while_loop(lambda i, a, b: i > 0, lambda i, a, b: (i - 1, b, a + b), (n, x, -x))
    small = tf.cast(n, tf.uint8)
    wrapped = tf.while_loop(lambda k: k < 200, lambda k: [k * 7], [small])
    grown = tf.while_loop(
        lambda y: tf.shape(y)[0] < 20,
        lambda y: [tf.concat([y, y * 2], 0)],
        [x],
        [tf.TensorShape([None, 3])],
    )
    return halved, swapped, wrapped, grown


def nested(x, n):
    def inner(j, y):
        return j + 1, tf.cond(j % 2 < 1, lambda: tf.tanh(y) * x, lambda: y + x)

    def outer(i, y):
        return i + 1, tf.while_loop(lambda j, _: j <= i, inner, (0, y))[1]

    return tf.while_loop(lambda i, _: i < n, outer, (0, x))[1]


def loop_in_a_branch(x, n):
    def loop():
        return tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, tf.sin(y) * x), (0, x))[1]

    return tf.cond(n > 1, loop, lambda: x * x) + tf.switch_case(n - 2, [loop, lambda: tf.exp(x)])


def higher_order(x, n):
    rows = tf.map_fn(lambda row: tf.tanh(row) * x[0], x)
    sums = tf.scan(lambda total, row: total * row + 1, rows, reverse=True)
    return sums + tf.foldl(lambda a, b: a * b, x) + tf.foldr(lambda a, b: a - b * a, x)


def arrays(x, n):
    blank = lambda size, **options: tf.TensorArray(x.dtype, size, **options)  # noqa: E731
    rows = blank(4, clear_after_read=False).unstack(x)
    scattered = blank(4).scatter([3, 0, 1, 2], x)
    _, grown = tf.while_loop(
        lambda i, _: i < 3 * n,
        lambda i, array: (i + 1, array.write(i, x[i % 4])),
        (0, blank(0, dynamic_size=True)),
    )
    _, ragged = tf.while_loop(
        lambda i, _: i < n,
        lambda i, array: (i + 1, array.write(i, x[: i + 1])),
        (0, blank(n, infer_shape=False)),
    )
    pieces = blank(3, infer_shape=False).split(x, tf.stack([1, n - 3, 6 - n]))
    return (
        (rows.read(n), rows.gather(tf.stack([n, 0])), rows.size(), scattered.stack()),
        (grown.stack(), grown.size(), ragged.concat(), pieces.read(2)),
    )


def array_gradients(x, n):
    array = tf.TensorArray(x.dtype, 4, clear_after_read=False).unstack(x)
    pieces = tf.TensorArray(x.dtype, 2, infer_shape=False).split(x, [1, 3])
    return array.gather([2, 0, 1, 3]) * array.read(n) * array.stack() + pieces.concat() * x


def raw_lists(x, n):
    typed = {"element_dtype": x.dtype}
    stack = lambda handle: raw.TensorListStack(input_handle=handle, element_shape=[3], **typed)  # noqa: E731
    rows = raw.TensorListFromTensor(tensor=x, element_shape=[3])
    pushed = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **typed)
    empty = stack(pushed)
    for row in x[0], x[1], x[2]:
        pushed = raw.TensorListPushBack(input_handle=pushed, tensor=row)
    popped, last = raw.TensorListPopBack(input_handle=pushed, element_shape=-1, **typed)
    reserved = raw.TensorListReserve(element_shape=[3], num_elements=n + 1, **typed)
    sparse = raw.TensorListSetItem(input_handle=reserved, index=1, item=x[3])
    pieces = raw.TensorListSplit(tensor=x, element_shape=[-1, 3], lengths=[2, 2])
    return (
        (empty, last, stack(popped), stack(raw.TensorListResize(input_handle=popped, size=n + 1))),
        (stack(raw.TensorListResize(input_handle=rows, size=n)), stack(sparse)),
        stack(raw.TensorListScatter(tensor=x, indices=[5, 0, 2, 1], element_shape=[3])),
        stack(
            raw.TensorListScatterV2(tensor=x[:1], indices=[n], element_shape=[3], num_elements=5)
        ),
        stack(raw.TensorListScatterIntoExistingList(input_handle=rows, tensor=x[:1], indices=[4])),
        stack(raw.AddN(inputs=[rows, raw.ZerosLike(x=rows), rows])),
        raw.TensorListConcat(input_handle=pieces, **typed),
        raw.TensorListLength(input_handle=popped),
        raw.TensorListElementShape(input_handle=rows, shape_type=tf.int64),
    )


def optionals(x, n):
    maybe = tf.cond(n > 2, lambda: raw.OptionalFromValue(components=[x, n]), raw.OptionalNone)
    held = raw.OptionalGetValue(
        optional=maybe, output_types=[x.dtype, n.dtype], output_shapes=[x.shape, []]
    )
    return held, [raw.OptionalHasValue(optional=each) for each in (maybe, raw.OptionalNone())]


ARGUMENTS = floats(4, 3), np.int32(3)

# These can also be built of the dataflow nodes of TensorFlow 1.
PORTABLE = {
    function.__name__: function
    for function in (branches, counted_loops, loops_on_data, nested, higher_order, arrays)
}
PROGRAMS = {
    **PORTABLE,
    "raw_lists": raw_lists,
    "optionals": optionals,
    **{
        f"gradient_of_{function.__name__}": with_gradient(function)
        for function in (nested, loop_in_a_branch, higher_order, array_gradients)
    },
}
