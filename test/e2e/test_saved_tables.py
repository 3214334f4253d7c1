"""Mutable tables, whose contents are in the checkpoint."""

import numpy as np
import tensorflow as tf
from harness import assert_close, cases, convert, refusal, run, save

v1, lookup = tf.compat.v1, tf.lookup.experimental
KEYS = np.int64([1, 2, 3])
SPEC = tf.TensorSpec([3], tf.int64, "x")


def save_table(table=None, values=(10, 20), extra=None):
    module = tf.Module()
    module.table, module.extra = table or lookup.MutableHashTable(tf.int64, tf.int64, -1), extra
    module.table.insert(KEYS[:2], np.int64(values))

    def look_up(x):
        keys = x if extra is None else extra.lookup(x)
        return {"y": module.table.lookup(keys), "plain": -x}

    module.look_up = tf.function(look_up, [SPEC], autograph=False)
    return save(module, module.look_up)


def save_in_tf1():
    with tf.Graph().as_default(), v1.Session() as session:
        table, x = lookup.MutableHashTable(tf.int64, tf.int64, -1), v1.placeholder(tf.int64, [3])
        session.run(table.insert(KEYS[:2], KEYS[:2] * 10))
        v1.saved_model.simple_save(session, "model", {"x": x}, {"y": table.lookup(x)})
    return "model"


def save_twice():
    loaded = tf.saved_model.load(save_table())
    return save(loaded, loaded.look_up, "again")


def save_with_static_table():
    pairs = tf.lookup.KeyValueTensorInitializer(KEYS, KEYS[::-1])
    return save_table(extra=tf.lookup.StaticHashTable(pairs, 0))


def call(path):
    loaded = tf.saved_model.load(path)
    return loaded.signatures["serving_default"](x=tf.constant(KEYS))


@cases(
    scalars=save_table,
    rows=lambda: save_table(lookup.MutableHashTable(tf.int64, tf.int64, [0, 0]), [[1, 2], [3, 4]]),
    tf1=save_in_tf1,
    saved_twice=save_twice,
    with_init_op=save_with_static_table,
)
def test_a_table_has_its_saved_contents(case):
    model = case()
    answers = call(model)
    assert np.max(answers["y"]) > 0
    assert_close(run(model, {"x": KEYS}), answers)
    convert(model, "--to=saved_model", output="served")
    assert_close(call("served"), answers)


def test_a_frozen_graph_has_the_contents():
    convert(save_table(), output="out.pb")
    with open("out.pb", "rb") as file, tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(v1.GraphDef.FromString(file.read()), name="")
        assert list(session.run("y:0", {"x:0": KEYS})) == [10, 20, -1]


def test_flex_ops_fill_the_table_once():
    lite = convert(save_table(), "--allow-flex")
    assert lite.ops[0] == "CALL_ONCE" and "FlexLookupTableImportV2" in lite.summary


def test_a_table_that_no_output_needs_is_left_out():
    assert convert(save_table(), "--output=plain").ops == ["NEG"]


def test_other_saved_state_is_refused():
    with tf.Graph().as_default(), v1.Session() as session:
        numbers = v1.data.make_one_shot_iterator(tf.data.Dataset.range(9))
        saver = v1.train.Saver([tf.data.experimental.make_saveable_from_iterator(numbers)])
        ports = {"x": v1.placeholder(tf.int64)}, {"y": numbers.get_next()}
        signatures = {"serving_default": v1.saved_model.predict_signature_def(*ports)}
        builder = v1.saved_model.Builder("model")
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, saver=saver)
        builder.save()
    assert "cannot restore the saved state" in refusal("model", output="out.pb")
    dense = save_table(lookup.DenseHashTable(tf.int64, tf.int64, -1, -5, -6, 8))
    assert "this MutableDenseHashTableV2" in refusal(dense, output="out.pb")
