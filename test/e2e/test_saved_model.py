from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from harness import check_saved, convert, refusal, save, weights
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1
SPEC, FEED = tf.TensorSpec([None, 4], name="x"), {"x": weights(2, 4)}


def dense_model(*keys):
    """Saves a model whose signature number `n` multiplies by its variable `n + 1` times."""
    module = tf.Module()
    module.w = tf.Variable(weights(4, 4))

    def signature(count):
        def call(x):
            for _ in range(count):
                x = x @ module.w
            return {"y": x}

        return tf.function(call, autograph=False).get_concrete_function(SPEC)

    return save(
        module, {key: signature(n + 1) for n, key in enumerate(keys or ["serving_default"])}
    )


def save_v1(build, tag_sets=(["serve"],), **saver):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": build(x)})
        session.run(v1.global_variables_initializer())
        builder, signatures = v1.saved_model.Builder("model"), {"serving_default": signature}
        builder.add_meta_graph_and_variables(
            session, tag_sets[0], signatures, saver=v1.train.Saver(**saver)
        )
        for tags in tag_sets[1:]:
            builder.add_meta_graph(tags, signatures)
        builder.save()
    return "model"


def signatures_of(lite):
    return list(lite.load().get_signature_list())


def test_takes_the_default_signature_and_names_the_others():
    lite = check_saved(dense_model("other", "serving_default"), [FEED])
    assert signatures_of(lite) == ["serving_default"]
    assert "left out: 'other'" in lite.summary


def test_takes_all_signatures_if_there_is_no_default():
    lite = check_saved(dense_model("once", "twice"), [FEED], signature="twice")
    assert signatures_of(lite) == ["once", "twice"]
    assert sum(b.data is not None and len(b.data) == 64 for b in lite.model.buffers) == 1


def test_takes_the_signatures_asked_for():
    model = dense_model("a", "b", "serving_default")
    assert signatures_of(convert(model, "--signature", "b", "--signature=a")) == ["b", "a"]
    assert len(signatures_of(convert(model, "--all-signatures"))) == 3
    assert "Choose from 'a', 'b', 'serving_default'" in refusal(model, "--signature", "c")


def test_ports_are_in_natural_order():
    function = tf.function(lambda b, a: {f"y{n}": a * n + b for n in range(12)})
    traced = function.get_concrete_function(
        tf.TensorSpec([1], name="b"), tf.TensorSpec([1], name="a")
    )
    lite = check_saved(save(tf.Module(), traced), [{"a": weights(1), "b": weights(1, seed=1)}])
    graph, signature = lite.model.subgraphs[0], lite.model.signatureDefs[0]
    assert [port.name for port in signature.outputs] == [b"y%d" % n for n in range(12)]
    assert [port.tensorIndex for port in signature.outputs] == list(graph.outputs)
    assert [graph.tensors[n].name for n in graph.inputs] == [
        b"serving_default_a:0",
        b"serving_default_b:0",
    ]


def test_input_fixes_an_open_size():
    model = dense_model()
    assert "float32[?,4]" in convert(model).summary
    assert "output  y  float32[2,4]" in check_saved(model, [FEED], "--input", "x=2,4").summary
    assert "has the shape [?,4], so it cannot be [2,5]" in refusal(model, "--input", "x=2,5")
    assert "Choose from 'x'" in refusal(model, "--input", "z=2,4")


def test_variables_of_one_name_stay_apart():
    module = tf.Module()
    module.all = [tf.Variable(weights(4, seed=n), name="same") for n in range(3)]
    function = tf.function(lambda x: {"y": (x * module.all[2] + module.all[0]) * module.all[1]})
    check_saved(save(module, function.get_concrete_function(SPEC)), [FEED])


def test_an_index_of_several_blocks():
    module = tf.Module()
    for n in range(300):
        setattr(module, f"v{n}" + "long" * 300, tf.Variable(float(n)))
    function = tf.function(lambda x: {"y": x + tf.add_n(module.variables)})
    model = save(module, function.get_concrete_function(SPEC))
    assert Path("model/variables/variables.index").stat().st_size > 300_000
    check_saved(model, [FEED])


def test_a_variable_that_is_sliced_over_shards():
    module = tf.Module()
    module.w = tf.Variable(weights(4, 300))
    traced = tf.function(lambda x: {"y": x @ module.w}).get_concrete_function(SPEC)
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=1500)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    tf.saved_model.save(module, "model", traced, options)
    check_saved("model", [FEED])


@pytest.mark.parametrize("resource", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_tf1_partitioned_variable(axis, resource):
    def build(x):
        partitioner = v1.fixed_size_partitioner(3, axis)
        w = v1.get_variable("w", [4, 200], partitioner=partitioner, use_resource=resource)
        return x @ tf.convert_to_tensor(w)

    check_saved(save_v1(build, sharded=True), [FEED])


def test_tf1_saver_that_renames_its_variables():
    variables = {}

    def build(x):
        a, b = (v1.get_variable(name, [4], use_resource=False) for name in "ab")
        variables.update(a=b, b=a)
        return x * a + b

    check_saved(save_v1(build, var_list=variables), [FEED])


def test_tags():
    model = save_v1(lambda x: x * v1.get_variable("w", [4]), [["gpu", "serve"], ["train"]])
    assert "Choose one with --tags: 'gpu,serve', 'train'" in refusal(model)
    assert convert(model, "--tags", "serve, gpu").ops == ["MUL"]
    assert "no graph in it has the tags 'gpu'" in refusal(model, "--tags", "gpu")


def test_text_form():
    expected = Path(convert(dense_model()).path).read_bytes()
    binary = Path("model/saved_model.pb")
    message = saved_model_pb2.SavedModel.FromString(binary.read_bytes())
    Path("model/saved_model.pbtxt").write_text(text_format.MessageToString(message))
    binary.unlink()
    assert Path(convert("model/").path).read_bytes() == expected


def test_mlir_holds_the_whole_model():
    convert(dense_model(), output="model.mlir")
    lite = convert("model.mlir")
    lite.assert_gives([FEED], [{"y": FEED["x"] @ weights(4, 4)}])
    assert list(lite.model.subgraphs[0].tensors[0].shapeSignature) == [-1, 4]


DATA, INDEX = "variables/variables.data-00000-of-00001", "variables/variables.index"


def flip_a_bit(path):
    data = np.fromfile(path, np.uint8)
    data[20] ^= 1
    data.tofile(path)


def truncate(path):
    path.write_bytes(path.read_bytes()[:30])


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (DATA, flip_a_bit, "does not match its checksum"),
        (DATA, truncate, "truncated"),
        (DATA, Path.unlink, "No such file"),
        (INDEX, flip_a_bit, "does not match its checksum"),
        (INDEX, truncate, "truncated"),
        (INDEX, Path.unlink, "it is missing"),
        ("saved_model.pb", truncate, "truncated"),
        ("saved_model.pb", Path.unlink, "has no saved_model.pb"),
    ],
)
def test_damaged_file(name, damage, cause):
    damage(Path(dense_model(), name))
    message = refusal("model")
    assert name in message and cause in message


def test_a_detector_gets_the_op_that_its_stub_stands_for():
    integers = {"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 1}
    numbers = dict.fromkeys(["y_scale", "x_scale", "h_scale", "w_scale"], 1.0)
    numbers |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5}
    attrs = [f'attr {{ key: "{key}" value {{ i: {n} }} }}' for key, n in integers.items()]
    attrs += [f'attr {{ key: "{key}" value {{ f: {x} }} }}' for key, x in numbers.items()]

    @tf.function(experimental_implements='name: "TFLite_Detection_PostProcess" ' + " ".join(attrs))
    def stub(offsets, scores, anchors):
        return tuple(tf.constant(0.0) for _ in range(4))

    @tf.function(autograph=False)
    def detect(scores):
        anchors = tf.constant([[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [5, 5, 2, 2]])
        found = stub(tf.zeros([1, 3, 4]), scores, anchors)
        return dict(zip(["boxes", "classes", "scores", "count"], found, strict=True))

    signature = detect.get_concrete_function(tf.TensorSpec([1, 3, 1], name="scores"))
    answer = {
        "boxes": np.float32([[[0, 0, 1, 1], [4, 4, 6, 6]]]),
        "classes": np.float32([[0, 0]]),
        "scores": np.float32([[0.9, 0.3]]),
        "count": np.float32([2]),
    }
    lite = convert(save(tf.Module(), signature))
    lite.assert_gives([{"scores": np.float32([[[0.8], [0.9], [0.3]]])}], [answer])


def test_a_restore_function_that_is_called_twice():
    @tf.function(input_signature=[tf.TensorSpec([], "resource"), tf.TensorSpec([], "float32")])
    def assign(handle, value):
        tf.raw_ops.AssignVariableOp(resource=handle, value=value)
        return value

    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x, a, b = (
            v1.placeholder("float32", []),
            v1.Variable(2.0, name="a"),
            v1.Variable(5.0, name="b"),
        )
        session.run(v1.global_variables_initializer())
        saved = v1.train.Saver().as_saver_def()
        values = tf.raw_ops.RestoreV2(
            prefix=v1.get_default_graph().get_tensor_by_name(saved.filename_tensor_name),
            tensor_names=["a", "b"],
            shape_and_slices=["", ""],
            dtypes=["float32"] * 2,
        )
        saved.restore_op_name = tf.group(*map(assign, (a.handle, b.handle), values)).name
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": a * x + b})
        builder = v1.saved_model.Builder("model")
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"serving_default": signature},
            saver=v1.train.Saver(saver_def=saved),
        )
        builder.save()
    convert("model").assert_gives([{"x": np.array(3, "float32")}], [{"y": np.float32(11)}])
