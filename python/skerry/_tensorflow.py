"""Traces and saves objects that live in TensorFlow, which is imported only when it is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def save_functions(functions: Sequence[Any], owner: Any, folder: Path) -> None:
    """One function is the default signature, and several go by their names."""
    import tensorflow as tf

    holder = tf.Module()
    # Saving the owner itself would trace all its other functions too.
    parts = [] if owner is None else tf.train.TrackableView(owner).descendants()
    kinds = tf.saved_model.experimental.TrackableResource, tf.saved_model.Asset
    holder.resources = [part for part in parts if isinstance(part, kinds)]
    holder.captured = [variable for function in functions for variable in function.variables]
    signatures: Mapping[str, Any] = {function.graph.name: function for function in functions}
    if len(signatures) < len(functions):
        raise ValueError("two of the functions have one name, so they cannot both be signatures")
    if len(functions) == 1:
        signatures = {"serving_default": functions[0]}
    options = tf.saved_model.SaveOptions(save_debug_info=True)
    tf.saved_model.save(holder, str(folder), signatures, options)


def list_inputs(function: Any) -> list[str]:
    """The keys that a signature made of `function` has, in the order of its arguments."""
    import tensorflow as tf

    count = sum(
        isinstance(x, tf.TypeSpec) for x in tf.nest.flatten(function.structured_input_signature)
    )
    return [tensor.op.name for tensor in function.inputs[:count]]


def trace_keras_model(model: Any) -> Any:
    """The model's forward pass, with a dynamic batch size unless the model fixes it."""
    import tensorflow as tf

    def to_spec(tensor: Any) -> Any:
        return tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name.split(":")[0])

    def is_shape(item: Any) -> bool:
        return isinstance(item, list | tuple) and all(isinstance(size, int | None) for size in item)

    def to_specs(shapes: Any) -> Any:
        if is_shape(shapes):
            return tf.TensorSpec([None, *shapes[1:]], model.input_dtype)
        if isinstance(shapes, Mapping):
            return {key: to_specs(shape) for key, shape in shapes.items()}
        return [to_specs(shape) for shape in shapes]

    if getattr(model, "inputs", None):
        specs = tf.nest.map_structure(to_spec, getattr(model, "input", model.inputs[0]))
    elif hasattr(model, "save_spec") and model.save_spec():  # Keras 2
        specs = model.save_spec()[0][0]
    elif config := model.get_build_config():
        specs = to_specs(config.get("input_shape") or next(iter(config["shapes_dict"].values())))
    else:
        raise ValueError("the model has no input shapes yet. Call it on some data first.")

    @tf.function  # type: ignore[untyped-decorator]
    def forward(inputs: Any) -> Any:
        outputs = model(inputs, training=False)
        is_flat = isinstance(outputs, Mapping) and not any(map(tf.nest.is_nested, outputs.values()))
        return outputs if is_flat else tf.nest.flatten(outputs)

    return forward.get_concrete_function(specs)
