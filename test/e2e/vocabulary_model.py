"""A SavedModel with each kind of part: a graph, a variable, and a vocabulary as an asset."""

from pathlib import Path

import tensorflow as tf


def save_vocabulary_model(path="model"):
    words = Path("words.txt").absolute()
    words.write_text("zero\none\ntwo\n")
    module = tf.Module()
    lines = tf.lookup.TextFileInitializer(str(words), tf.int64, -1, tf.string, -2)
    module.table = tf.lookup.StaticHashTable(lines, "?")
    module.step = tf.Variable([1], dtype=tf.int64)
    look_up = tf.function(lambda x: {"y": module.table.lookup(x + module.step)}, autograph=False)
    signature = look_up.get_concrete_function(tf.TensorSpec([1], tf.int64, "x"))
    tf.saved_model.save(module, path, signature)
    return Path(path)
