"""The usual recipes, through TensorFlow's class and through ours."""

import keras
import numpy as np
import pytest
import skerry
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from harness import SHAPES, cases, floats, trace, weights, write_graph

PICTURES = np.random.default_rng(0).random([40, 1, 24, 24, 1], "float32")
DEFAULT, OPS = [tf.lite.Optimize.DEFAULT], tf.lite.OpsSet
CALIBRATED = {"optimizations": DEFAULT, "representative_dataset": lambda: ([x] for x in PICTURES)}


def follow(converter, recipe):
    for name, value in recipe.items():
        setattr(converter.target_spec if name.startswith("supported") else converter, name, value)
    return converter.convert()


def predict(model, *arrays):
    """The first output as floats, and the types of the ports, as a script would get them."""
    runtime = Interpreter(model_content=model)
    runtime.allocate_tensors()
    inputs, output = runtime.get_input_details(), runtime.get_output_details()[0]
    for port, array in zip(inputs, arrays, strict=True):
        if scale := port["quantization"][0]:
            limits = np.iinfo(port["dtype"])
            array = np.clip(
                np.round(array / scale + port["quantization"][1]), limits.min, limits.max
            )
        runtime.set_tensor(port["index"], array.astype(port["dtype"]))
    runtime.invoke()
    scale, zero = output["quantization"]
    result = (runtime.get_tensor(output["index"]).astype(float) - zero) * (scale or 1)
    return result, (inputs[0]["dtype"], output["dtype"])


def weight_type(model):
    tensors = Interpreter(model_content=model).get_tensor_details()
    return min(np.dtype(x["dtype"]).itemsize for x in tensors if list(x["shape"]) == [64, 288])


def make_network(library=keras):
    library.utils.set_random_seed(0)
    layers = library.layers
    return library.Sequential(
        [
            library.Input([24, 24, 1]),
            layers.Conv2D(8, 4, 4, activation="relu"),
            layers.BatchNormalization(),
            layers.Flatten(),
            layers.Dropout(0.5),
            layers.Dense(64, "relu"),
            layers.Dense(5),
        ]
    )


@cases(
    float=({}, 1e-5),
    fp16=({"optimizations": DEFAULT, "supported_types": [tf.float16]}, 2e-3),
    dynamic_range=({"optimizations": DEFAULT}, 0.03),
    float_fallback=(CALIBRATED, 0.06),
    full_integer=(
        {
            **CALIBRATED,
            "supported_ops": [OPS.TFLITE_BUILTINS_INT8],
            "inference_input_type": tf.int8,
            "inference_output_type": tf.int8,
        },
        0.06,
    ),
    unsigned_input=({**CALIBRATED, "inference_input_type": tf.uint8}, 0.06),
    int16x8=(
        {
            **CALIBRATED,
            "supported_ops": [OPS.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8],
        },
        0.03,
    ),
)
def test_a_recipe_gives_what_tensorflow_does(case):
    recipe, tolerance = case
    make_network().export("model", verbose=False)
    ours, theirs = (
        follow(kind.from_saved_model("model"), recipe)
        for kind in (skerry.TFLiteConverter, tf.lite.TFLiteConverter)
    )
    (result, types), (answer, their_types) = (
        predict(ours, PICTURES[0]),
        predict(theirs, PICTURES[0]),
    )
    assert types == their_types and weight_type(ours) == weight_type(theirs)
    np.testing.assert_allclose(result, answer, atol=tolerance * np.abs(answer).max())


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_a_keras_model(library):
    model = make_network(library)
    ours, theirs = (
        kind.from_keras_model(model).convert()
        for kind in (skerry.TFLiteConverter, tf.lite.TFLiteConverter)
    )
    np.testing.assert_allclose(
        predict(ours, PICTURES[0])[0], predict(theirs, PICTURES[0])[0], atol=1e-5
    )


def test_samples_come_in_the_order_of_a_keras_models_inputs():
    wide, narrow = keras.Input([4], name="Wide"), keras.Input([2], name="narrow")
    model = keras.Model([wide, narrow], keras.layers.Dense(2)(wide) + narrow)
    samples = [[weights(1, 4, seed=n), weights(1, 2, seed=n)] for n in range(20)]
    lite = follow(
        skerry.TFLiteConverter.from_keras_model(model),
        {**CALIBRATED, "representative_dataset": lambda: samples},
    )
    [result] = skerry.run(lite, {"Wide": samples[0][0], "narrow": samples[0][1]}).values()
    np.testing.assert_allclose(result, model(samples[0]), atol=0.1)


def test_a_subclassed_model_with_a_table():
    class Tagger(keras.Model):
        def __init__(self):
            super().__init__()
            self.lookup = keras.layers.IntegerLookup(vocabulary=[7, 3])

        def call(self, x):
            return self.lookup(tf.cast(x, tf.int64))

    model, x = Tagger(), np.float32([[3, 7, 1]])
    answer = model(x)
    np.testing.assert_array_equal(
        predict(skerry.TFLiteConverter.from_keras_model(model).convert(), x)[0], answer
    )


def test_concrete_functions_become_signatures_with_their_own_samples():
    module = tf.Module()
    module.matrix = tf.Variable(weights(3, 4))

    def encode(x):
        return x @ module.matrix

    def decode(y):
        return y @ tf.transpose(module.matrix)

    functions = [
        tf.function(f, autograph=False).get_concrete_function(tf.TensorSpec([1, n]))
        for f, n in ((encode, 3), (decode, 4))
    ]
    x, y = weights(1, 3), weights(1, 4)
    samples = [("encode", {"x": x}), ("decode", {"y": y})]
    converter = skerry.TFLiteConverter.from_concrete_functions(functions, module)
    runtime = Interpreter(
        model_content=follow(converter, {**CALIBRATED, "representative_dataset": lambda: samples})
    )
    np.testing.assert_allclose(
        runtime.get_signature_runner("encode")(x=x)["output_0"], encode(x), atol=0.1
    )
    np.testing.assert_allclose(
        runtime.get_signature_runner("decode")(y=y)["output_0"], decode(y), atol=0.1
    )


def test_a_frozen_graph():
    path, *_ = write_graph(trace(tf.subtract, floats((1, 2)), floats(1)))
    converter = skerry.TFLiteConverter.from_frozen_graph(path, ["x1", "x0"], ["y0"], {"x0": [2]})
    assert predict(converter.convert(), np.ones(1), np.arange(2))[0].tolist() == [-1, 0]


def test_integer_only_means_it():
    path, *_ = write_graph(trace(tf.sin, floats(1, 24, 24, 1)))
    converter = skerry.TFLiteConverter.from_frozen_graph(path, ["x0"], ["y0"])
    assert follow(converter, CALIBRATED)
    with pytest.raises(skerry.UnsupportedOpsError, match="SIN"):
        follow(converter, {"supported_ops": [OPS.TFLITE_BUILTINS_INT8]})


@cases(
    unknown={"quantized_input_stats": {}},
    other_position={"experimental_enable_resource_variables": False},
    sparsity={"optimizations": [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]},
    bfloat16={"optimizations": DEFAULT, "supported_types": [tf.bfloat16]},
    backend={"target_spec": tf.lite.TargetSpec(experimental_supported_backends=["GPU"])},
    integer_port_of_floats={"inference_input_type": tf.int8},
)
def test_a_setting_that_is_not_honoured_raises(case):
    with pytest.raises(
        (AttributeError, ValueError, skerry.SkerryError), match=r"skerry does not|--quantize"
    ):
        follow(skerry.TFLiteConverter.from_saved_model(SHAPES), case)


def test_tensorflows_defaults_may_be_spelled_out():
    recipe = {
        "target_spec": tf.lite.TargetSpec(),
        "experimental_new_converter": True,
        "inference_input_type": tf.float32,
    }
    make = skerry.TFLiteConverter.from_saved_model
    assert follow(make(SHAPES), recipe) == make(SHAPES).convert()


INT16 = [OPS.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8]


@cases(
    per_tensor={**CALIBRATED, "_experimental_disable_per_channel": True},
    dense_per_tensor={
        **CALIBRATED,
        "_experimental_disable_per_channel_quantization_for_dense_layers": True,
    },
    dynamic_per_tensor={"optimizations": DEFAULT, "_experimental_disable_per_channel": True},
    narrow_biases={
        **CALIBRATED,
        "supported_ops": INT16,
        "_experimental_full_integer_quantization_bias_type": tf.int32,
    },
)
def test_a_switch_gives_the_layers_what_tensorflow_does(case):
    def describe(kind):
        model = follow(kind.from_saved_model("model"), case)
        return {
            (tuple(x["shape"]), x["dtype"], len(x["quantization_parameters"]["scales"]))
            for x in Interpreter(model_content=model).get_tensor_details()
            if tuple(x["shape"]) in {(8, 4, 4, 1), (64, 288), (64,)}
        }

    network = make_network()
    for layer in network.layers[0], network.layers[-2]:
        layer.bias.assign(weights(*layer.bias.shape))
    network.export("model", verbose=False)
    assert describe(skerry.TFLiteConverter) == describe(tf.lite.TFLiteConverter)


def test_variables_are_quantized_on_request():
    module = tf.Module()
    module.last = tf.Variable(tf.zeros([1, 24, 24, 1]))

    def change(x):
        difference = x - module.last
        module.last.assign(x)
        return difference

    function = tf.function(change).get_concrete_function(tf.TensorSpec([1, 24, 24, 1]))
    converter = skerry.TFLiteConverter.from_concrete_functions([function], module)
    model = follow(converter, {**CALIBRATED, "_experimental_variable_quantization": True})
    types = [x["dtype"] for x in Interpreter(model_content=model).get_tensor_details()]
    assert types.count(np.float32) == 2  # the input and the output
    np.testing.assert_allclose(predict(model, PICTURES[0])[0], PICTURES[0], atol=0.02)


def test_integers_only_holds_for_a_trained_model_without_samples():
    def model(x):
        x = tf.quantization.fake_quant_with_min_max_args(x, -1, 1)
        return tf.quantization.fake_quant_with_min_max_args(tf.atan2(x, -x), -4, 4)

    converter = skerry.TFLiteConverter.from_concrete_functions([trace(model, floats(1, 4))])
    converter.optimizations, converter.target_spec.supported_ops = (
        DEFAULT,
        [OPS.TFLITE_BUILTINS_INT8],
    )
    with pytest.raises(skerry.UnsupportedOpsError, match="ATAN2"):
        converter.convert()
