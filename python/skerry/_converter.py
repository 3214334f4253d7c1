"""A stand-in for `tf.lite.TFLiteConverter`. It only translates settings for `convert`."""

import contextlib
import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from skerry import _api, _files, _handover, _tensorflow
from skerry._api import BiasType, ConvertOptions, Mode, PerTensor, PortType, Target
from skerry._errors import UnsupportedOp, UnsupportedOpsError
from skerry._files import PathLike, Sample
from skerry._flags import Selection
from skerry._results import Conversion


class Optimize(enum.Enum):
    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"


class OpsSet(enum.Enum):
    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    SELECT_TF_OPS = "SELECT_TF_OPS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )


_INT8 = OpsSet.TFLITE_BUILTINS_INT8
_INT16X8 = OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8


@dataclass
class RepresentativeDataset:
    input_gen: Callable[[], Iterable[Any]]


@dataclass(slots=True)
class TargetSpec:
    supported_ops: Iterable[Any] = field(default_factory=lambda: {OpsSet.TFLITE_BUILTINS})
    supported_types: Iterable[Any] = field(default_factory=list)


def _to_members(kind: type[enum.Enum], values: Any) -> set[Any]:
    """TensorFlow's enums have the same names as ours."""
    listed = [values] if isinstance(values, enum.Enum | str) else values or []
    names = {str(getattr(value, "name", value)) for value in listed}
    if unknown := names - kind.__members__.keys():
        raise ValueError(f"skerry does not honour {kind.__name__}.{unknown.pop()}. Leave it out.")
    return {kind[name] for name in names}


def _name_type(dtype: Any) -> str:
    return str(np.dtype(getattr(dtype, "as_numpy_dtype", dtype)))


def _refuse_float_ops(result: Conversion) -> None:
    counts = result["quantization"]["float_ops"] if result["quantization"] else {}
    if counts:
        raise UnsupportedOpsError(
            f"these ops have no integer kernels, or would be wrong in them: {', '.join(counts)}\n"
            "Add OpsSet.TFLITE_BUILTINS to target_spec.supported_ops, to leave them in float.",
            [
                UnsupportedOp(op, "it has no integer kernel that suits it", "", n, False)
                for op, n in counts.items()
            ],
        )


class TFLiteConverter:
    """Make one with a `from_` method, set its attributes, and call `convert`."""

    # TensorFlow's switches that are accepted in the position that skerry works in.
    _FIXED: ClassVar[Mapping[str, tuple[object, ...]]] = {
        "experimental_new_converter": (True,),
        "experimental_new_quantizer": (True, None),
        "experimental_enable_resource_variables": (True,),
        "_experimental_lower_tensor_list_ops": (True, False),  # lists never need Flex ops here
        "_experimental_default_to_single_batch_in_tensor_list_ops": (True, False),  # nor one batch
        "_experimental_enable_dynamic_update_slice": (True, False),
        "_experimental_low_bit_qat": (True, False),  # the trained widths are always kept
        "_experimental_calibrate_only": (False,),
        "experimental_new_dynamic_range_quantizer": (True,),
    }

    __slots__ = (
        "_experimental_disable_per_channel",
        "_experimental_disable_per_channel_quantization_for_dense_layers",
        "_experimental_full_integer_quantization_bias_type",
        "_experimental_variable_quantization",
        "_input_names",
        "_save",
        "_save_with_lines",
        "_selection",
        "allow_custom_ops",
        "inference_input_type",
        "inference_output_type",
        "max_arena",
        "max_error",
        "optimizations",
        "representative_dataset",
        "runtime",
        "target",
        "target_spec",
    )

    def __init__(
        self,
        save: Callable[[Path], PathLike],
        selection: Selection,
        input_names: Sequence[str] = (),
    ) -> None:
        """`save` gives the model's path, and may use the path that it gets."""
        self._save = save
        self._save_with_lines: Callable[[Path], None] | None = None
        self._selection = selection
        self._input_names = input_names
        self.optimizations: Iterable[Any] = set()
        self.representative_dataset: Any = None
        self.target_spec: Any = TargetSpec()
        self.inference_input_type: Any = np.float32
        self.inference_output_type: Any = np.float32
        self.allow_custom_ops = False
        # These four are skerry's own, and mean what they do in `skerry.convert`.
        self.max_error: float | None = None
        self.target: Target | None = None
        self.runtime: str | None = None
        self.max_arena: int | str | None = None
        self._experimental_disable_per_channel = False
        self._experimental_disable_per_channel_quantization_for_dense_layers = False
        self._experimental_full_integer_quantization_bias_type: Any = None
        self._experimental_variable_quantization = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__slots__:
            super().__setattr__(name, value)
        elif value not in self._FIXED.get(name, ()):
            raise AttributeError(f"skerry does not honour {name} = {value!r}. Remove that line.")

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: PathLike,
        signature_keys: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
    ) -> Self:
        keys = list(signature_keys or [])
        return cls(
            lambda _: saved_model_dir, {"signature": keys, "all_signatures": not keys, "tags": tags}
        )

    @classmethod
    def from_frozen_graph(
        cls,
        graph_def_file: PathLike,
        input_arrays: Sequence[str],
        output_arrays: Sequence[str],
        input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    ) -> Self:
        inputs = {**dict.fromkeys(input_arrays), **(input_shapes or {})}
        return cls(lambda _: graph_def_file, {"inputs": inputs, "outputs": output_arrays})

    @classmethod
    def from_concrete_functions(cls, funcs: Sequence[Any], trackable_obj: Any = None) -> Self:
        if not funcs or not all(hasattr(function, "graph") for function in funcs):
            raise ValueError("give a list of concrete functions, as from get_concrete_function()")

        def save(folder: Path) -> Path:
            _handover.save_quickly(funcs, trackable_obj, folder)
            return folder

        names = _tensorflow.list_inputs(funcs[0]) if len(funcs) == 1 else []
        converter = cls(save, {"all_signatures": True}, names)
        converter._save_with_lines = partial(_tensorflow.save_functions, funcs, trackable_obj)
        return converter

    @classmethod
    def from_keras_model(cls, model: Any) -> Self:
        return cls.from_concrete_functions([_tensorflow.trace_keras_model(model)], model)

    def convert(self) -> bytes:
        """The bytes of the .tflite."""
        for name, value in getattr(self.target_spec, "__dict__", {}).items():
            if value and name not in ("supported_ops", "supported_types"):
                raise ValueError(f"skerry does not honour target_spec.{name}. Remove that line.")
        ops = _to_members(OpsSet, self.target_spec.supported_ops)
        io_type = _name_type(self.inference_input_type), _name_type(self.inference_output_type)
        needs_integers = bool(ops) and ops <= {_INT8, _INT16X8}
        allowed: ConvertOptions = {
            "allow_flex": OpsSet.SELECT_TF_OPS in ops,
            "allow_custom": self.allow_custom_ops,
        }
        with _files.workspace() as folder, self._naming_python_lines(folder / "whole", allowed):
            model, output = self._save(folder / "model"), folder / "model.tflite"
            mode = self._choose_mode(ops, model)
            is_calibrated = mode in ("int8", "int16x8") and self.representative_dataset is not None
            result = _api.convert(
                model,
                output,
                quantize=mode,
                calibration=self._draw_samples() if is_calibrated else None,
                max_error=self.max_error if is_calibrated else None,
                io_type=cast(tuple[PortType, PortType], io_type),
                prefer_integers=needs_integers or self._experimental_variable_quantization,
                per_tensor=self._choose_per_tensor(mode),
                bias_type=self._choose_bias_type(mode),
                target=self.target,
                runtime=self.runtime,
                max_arena=self.max_arena,
                allow_flex=allowed["allow_flex"],
                allow_custom=allowed["allow_custom"],
                **self._selection,
            )
            if needs_integers:
                _refuse_float_ops(result)
            return output.read_bytes()

    @contextlib.contextmanager
    def _naming_python_lines(self, folder: Path, allowed: ConvertOptions) -> Iterator[None]:
        """Only a refusal is worth the time that saving the line of each op takes."""
        try:
            yield
        except UnsupportedOpsError:
            if self._save_with_lines:
                self._save_with_lines(folder)
                try:
                    _api.convert(folder, **allowed)
                except UnsupportedOpsError as located:
                    raise located from None
            raise

    def _choose_mode(self, ops: set[OpsSet], model: PathLike) -> Mode | None:
        types = set(map(_name_type, self.target_spec.supported_types or []))
        if unknown := types - {"float32", "float16", "int8"}:
            raise ValueError(f"skerry does not quantize to {unknown.pop()}. Use float16 or int8.")
        optimizes = _to_members(Optimize, self.optimizations)
        if _INT16X8 in ops:
            return "int16x8"
        if _INT8 in ops and (optimizes or len(ops) == 1):
            return "int8"
        if not optimizes or types == {"float32"}:
            return None
        if "float16" in types and "int8" not in types:
            return "fp16"
        if self.representative_dataset is not None:
            return "int8"
        source = _api.inspect(model, **self._selection)["source"]
        is_trained_for_it = source and any(op.startswith("FakeQuant") for op in source["ops"])
        return "int8" if is_trained_for_it else "dynamic"

    def _choose_per_tensor(self, mode: Mode | None) -> PerTensor | None:
        if mode in (None, "fp16"):
            return None
        if self._experimental_disable_per_channel:
            return "all"
        if self._experimental_disable_per_channel_quantization_for_dense_layers:
            return "dense"
        return None

    def _choose_bias_type(self, mode: Mode | None) -> BiasType | None:
        if self._experimental_full_integer_quantization_bias_type is None:
            return None
        name = _name_type(self._experimental_full_integer_quantization_bias_type)
        if (mode, name) not in {("int8", "int32"), ("int16x8", "int32"), ("int16x8", "int64")}:
            raise ValueError(
                f"biases cannot be {name} here. They are int32 with int8 activations, and int32 or "
                "int64 with int16 activations."
            )
        return cast(BiasType, name)

    def _draw_samples(self) -> Iterator[Sample]:
        generate = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        for sample in generate() if callable(generate) else generate:
            if self._input_names and not _files.is_for_signature(sample):
                sample = _files.name_arrays(sample, lambda: self._input_names)
            yield sample
