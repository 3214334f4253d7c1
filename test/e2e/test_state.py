"""Variables that a model writes, and lookup tables."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import (
    KERNELS,
    assert_close,
    cases,
    check,
    check_saved,
    convert,
    floats,
    refusal,
    save,
    weights,
)

v1 = tf.compat.v1
SPEC = tf.TensorSpec([3, 2], name="x")
FEEDS = [{"x": weights(3, 2, seed=seed)} for seed in range(4)]


def signature(function, spec=SPEC):
    return tf.function(lambda x: {"y": function(x)}, autograph=False).get_concrete_function(spec)


def around(update):
    """Reads before and after `update`, which shows any change in their order."""

    def call(v, x):
        before = v.read_value()
        update(v, x)
        return tf.stack([before, v.read_value()])

    return call


def in_loop(v, x):
    tf.while_loop(lambda i: i < 3, lambda i: (v.assign_add(x * v), [i + 1])[1], [0])


@cases(
    assign=lambda v, x: v.assign(x),
    add=lambda v, x: v.assign_add(x),
    subtract=lambda v, x: v.assign_sub(x),
    twice=lambda v, x: v.assign(v.assign(x + v) * 2),
    slice=lambda v, x: v[1:, 0].assign(x[0]),
    scatter=lambda v, x: v.scatter_update(tf.IndexedSlices(x[:2], [2, 0])),
    scatter_add=lambda v, x: v.scatter_add(tf.IndexedSlices(x, [2, 0, 2])),
    scatter_nd=lambda v, x: v.scatter_nd_sub([[1, 1], [0, 1]], x[0]),
    gather=lambda v, x: v.assign(tf.gather(v, [1, 2, 0]) + x),
    in_branch=lambda v, x: tf.cond(x[0, 0] > 0, lambda: v.assign_add(x), lambda: v + 0),
    in_loop=in_loop,
)
def test_updates(case):
    module = tf.Module()
    module.v = tf.Variable(weights(3, 2, seed=9))
    check_saved(save(module, signature(lambda x: around(case)(module.v, x))), FEEDS)


def test_anonymous_variables_stay_apart():
    def make(value):
        anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[3, 2], shared_name=anonymous)
        tf.raw_ops.AssignVariableOp(resource=handle, value=value)
        return handle

    def model(x):
        handles = make(x), make(x * x)
        return [tf.raw_ops.ReadVariableOp(resource=one, dtype=tf.float32) for one in handles]

    check(model, floats(3, 2))


def test_variables_of_one_name_stay_apart():
    module = tf.Module()
    module.a, module.b = (tf.Variable(weights(3, 2), name="v") for _ in range(2))
    step = signature(lambda x: module.a.assign_add(x) * module.b.assign_sub(x))
    check_saved(save(module, step), FEEDS)


def test_signatures_share_variables_that_are_initialized_once():
    module = tf.Module()
    module.total = tf.Variable(tf.ones([3, 2]))
    add, read = signature(module.total.assign_add), signature(lambda x: module.total * x)
    lite = convert(save(module, {"add": add, "read": read}), "--all-signatures")
    x = weights(3, 2)
    for kernels in KERNELS:
        runner = lite.load(kernels).get_signature_runner
        assert_close(runner("read")(x=x), {"y": x})
        runner("add")(x=x)
        assert_close(runner("add")(x=x), {"y": 1 + 2 * x})
        assert_close(runner("read")(x=x), {"y": (1 + 2 * x) * x})
    assert convert("model", "--signature", "read").ops == []


@pytest.mark.parametrize("shape", [[], None], ids=["scalar", "unknown_rank"])
def test_reference_variable(shape):
    with tf.Graph().as_default(), v1.Session() as session:
        x, total = v1.placeholder(tf.float32, shape), v1.Variable(5.0, use_resource=False)
        session.run(total.initializer)
        v1.saved_model.simple_save(session, "model", {"x": x}, {"y": v1.assign_add(total, x) * 2})
    feeds = [{"x": np.array(x, "float32")} for x in (1, 2)]
    convert("model").assert_gives(feeds, [{"y": np.float32(12)}, {"y": np.float32(16)}])


WORDS = ["red", "grün", "", "青"]
COLUMNS = {
    "string": (np.array([word.encode() for word in WORDS], object), b"other"),
    "int64": (np.array([7, -3, 2**40, 0]), 5),
    "int32": (np.array([4, 1, 9, -2], "int32"), -5),
    "float32": (weights(4), 0.5),
}


def check_table(initializer, default, keys):
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(initializer, default)
    spec = tf.TensorSpec([None, 1], initializer.key_dtype, "x")
    keys = keys.reshape(-1, 1)
    lite = convert(save(module, signature(module.table.lookup, spec)))
    run = lite.load().get_signature_runner()
    for part in keys, keys[1:3]:
        assert run(x=part)["y"].tolist() == module.table.lookup(tf.constant(part)).numpy().tolist()


@pytest.mark.parametrize(
    "types",
    """string:int64 string:int32 string:float32 string:string int64:string int64:int64
    int64:float32 int32:int32 int32:string""".split(),
)
def test_tables(types):
    (keys, absent), (values, default) = (COLUMNS[name] for name in types.split(":"))
    wanted = np.array([*keys[::-1], absent], keys.dtype)
    check_table(tf.lookup.KeyValueTensorInitializer(keys, values), default, wanted)


def vocabulary(text, key=-2, value=-1, **options):
    path = Path("words.txt").absolute()  # TensorFlow shares a table among all users of one path
    path.write_bytes(text.encode())
    return tf.lookup.TextFileInitializer(str(path), tf.string, key, tf.int64, value, **options)


@cases(
    lines=("red\ngrün\n青\n", {}),
    crlf_without_last_line_end=("red\r\ngrün\r\n青", {}),
    first_lines=("red\ngrün\n青\n", {"vocab_size": 2}),
    offset=("red\ngrün\n", {"value_index_offset": 3}),
    columns=("5,red\n-7,青\n", {"key": 1, "value": 0, "delimiter": ","}),
)
def test_vocabulary_files(case):
    check_table(vocabulary(case[0], **case[1]), -1, COLUMNS["string"][0])


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
def test_an_offset_moves_only_fields_of_int32(dtype):
    path = Path("fields.txt").absolute()
    path.write_text("red\t5\ngrün\t7\n")
    lines = tf.lookup.TextFileInitializer(str(path), tf.string, 0, dtype, 1, value_index_offset=3)
    check_table(lines, -1, COLUMNS["string"][0])


def save_vocabulary_model():
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(vocabulary("a\nb\n"), -1)
    return save(module, signature(module.table.lookup, tf.TensorSpec([1], tf.string, "x")))


def test_a_missing_vocabulary_is_named():
    Path(save_vocabulary_model(), "assets/words.txt").unlink()
    assert "words.txt" in refusal("model")


def test_files_outside_the_model_are_not_read():
    graph = Path(save_vocabulary_model(), "saved_model.pb")
    graph.write_bytes(graph.read_bytes().replace(b"words.txt", b"../../own"))
    Path("own").write_text("private\n")
    assert "not one of the model's assets" in refusal("model")


def test_a_mutable_table_is_refused():
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    step = signature(
        lambda x: (module.table.insert(x, x), module.table.lookup(x + 1))[1],
        tf.TensorSpec([2], tf.int64, "x"),
    )
    assert "MutableHashTable" in refusal(save(module, step))


def grow(v, x):
    return v.assign(tf.concat([v, tf.cast(x, v.dtype)], 0))


def attend_to_cache(v, x):
    keys = grow(v, x @ weights(2, 2))
    return tf.nn.softmax(tf.matmul(x, keys, transpose_b=True)) @ keys


@cases(
    same_size=(lambda v, x: v.assign(tf.tanh(v + x)), weights(3, 2)),
    replaced=(around(lambda v, x: v.assign(x[::-1])), weights(3, 2)),
    growing=(grow, weights(1, 2)),
    growing_from_nothing=(grow, tf.zeros([0, 2])),
    of_integers=(grow, tf.zeros([0, 2], tf.int64)),
    sliding=(lambda v, x: v.assign(tf.concat([v, x], 0)[-7:]) * 2, tf.zeros([0, 2])),
    attention=(attend_to_cache, tf.zeros([0, 2])),
    emptied=(
        lambda v, x: tf.cond(tf.size(v) > 8, lambda: v.assign(x[:0]), lambda: grow(v, x)),
        weights(1, 2),
    ),
)
def test_variable_of_a_dynamic_shape(case):
    step, initial = case
    module = tf.Module()
    module.v = tf.Variable(initial, shape=[None, 2])
    check_saved(save(module, signature(lambda x: step(module.v, x))), FEEDS)
