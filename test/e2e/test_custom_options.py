"""The attributes of an op that --allow-custom keeps."""

import tensorflow as tf
from flatbuffers import flexbuffers
from harness import cases, convert, floats, refusal, schema, trace
from tensorflow.core.framework.attr_value_pb2 import AttrValue

FLOAT, BOOL = tf.float32.as_datatype_enum, tf.bool.as_datatype_enum
TENSOR = tf.make_tensor_proto([1.0, 2.0])


def shape(sizes):
    return tf.TensorShape(sizes).as_proto()


def listed(**items):
    return AttrValue(list=AttrValue.ListValue(**items))


def write_custom_op(value):
    graph = trace(lambda x: tf.sin(x, name="layer"), floats(2)).graph.as_graph_def()
    [node] = (node for node in graph.node if node.op == "Sin")
    node.op = "Sharpen"
    node.attr["setting"].CopyFrom(value)
    tf.io.write_graph(graph, ".", "model.pb", as_text=False)
    return "model.pb"


@cases(
    bools=(listed(b=[True, False]), [True, False]),
    integers=(listed(i=[-1, 2**40]), [-1, 2**40]),
    floats=(listed(f=[0.5, -2]), [0.5, -2]),
    strings=(listed(s=[b"a", b""]), ["a", ""]),
    empty=(listed(), []),
    type=(AttrValue(type=BOOL), schema.TensorType.BOOL),
    types=(listed(type=[FLOAT, BOOL]), [schema.TensorType.FLOAT32, schema.TensorType.BOOL]),
    shape=(AttrValue(shape=shape([None, 300])), [-1, 300]),
    scalar_shape=(AttrValue(shape=shape([])), []),
    unknown_rank=(AttrValue(shape=shape(None)), None),
    shapes=(listed(shape=[shape([2]), shape(None)]), [[2], None]),
    no_value=(AttrValue(), None),
)
def test_an_attribute_is_kept(case):
    value, expected = case
    [op] = convert(write_custom_op(value), "--allow-custom").model.subgraphs[0].operators
    assert flexbuffers.Loads(op.customOptions.tobytes())["setting"] == expected


@cases(
    tensor=AttrValue(tensor=TENSOR),
    tensors=listed(tensor=[TENSOR]),
    type_that_litert_lacks=AttrValue(type=tf.qint8.as_datatype_enum),
    such_a_type_in_a_list=listed(type=[FLOAT, tf.qint8.as_datatype_enum]),
)
def test_an_attribute_with_no_form_is_refused(case):
    message = refusal(write_custom_op(case), "--allow-custom")
    assert "'layer'" in message and "'setting'" in message
