// A .tflite file as plain data.
#pragma once

#include "formats/tflite/options_table.h"
#include "formats/zip.h"
#include "tensor/tensor.h"

#include <string>
#include <variant>
#include <vector>

namespace skerry::formats::lite {

/// The value of a field of an options table. An enum's is its name, and bytes are a string.
using OptionValue =
    std::variant<bool, int64_t, float, std::string, std::vector<int64_t>, std::vector<float>>;

struct Option {
  StringRef field;
  OptionValue value;
  bool isDefault = false; // only the reader sets this
};

/// Of an operator or a subgraph that has no entry in the debug metadata.
constexpr int32_t kNoDebugIndex = -1;

struct Operator {
  tflite::BuiltinOperator code;
  int version = 1;
  std::vector<int32_t> inputs, outputs; // indices of tensors; -1 is an omitted input
  OptionsTable optionsTable;
  SmallVector<Option, 0> options; // those that the table has no field for are not stored

  // Of the code CUSTOM.
  std::string customCode;
  std::vector<uint8_t> customOptions;

  std::optional<std::vector<int32_t>> intermediates; // tensors that only carry scales
  std::vector<uint8_t> mutatingInputs;               // a flag for each input, or none
  int32_t debugIndex = kNoDebugIndex;
};

struct Quantization {
  std::vector<float> scales; // none, one, or one for each index of `axis`
  std::vector<int64_t> zeroPoints;
  int32_t axis = 0;
  std::vector<float> min, max; // as calibration saw them; no kernel reads these
};

/// Blockwise quantization: each run of `size` elements along the last axis has a scale, and no zero
/// point.
struct Blocks {
  int32_t size;
  int32_t scales; // the index of a float16 constant in the same subgraph
};

struct Sparsity {
  struct Axis {
    bool isSparse;
    int32_t denseSize;
    std::vector<int32_t> segments, indices;
  };

  std::vector<int32_t> traversalOrder, blockMap;
  std::vector<Axis> axes; // in the order of traversal
};

struct TensorInfo {
  std::string name;
  DType dtype;                // as stored, so never a quantized one
  std::optional<Shape> shape; // nothing if the rank is unknown
  std::optional<Tensor> data; // of a constant; if it is sparse, a vector of what is stored

  Quantization quantization;
  std::optional<Sparsity> sparsity;
  std::optional<Blocks> blocks;
  bool isVariable = false, isIntermediate = false;
  Shape defaultShape; // what the runtime starts with where `shape` is dynamic; empty for ones
  std::optional<std::pair<DType, std::optional<Shape>>> contents; // of a variant

  // As the reader found them. They also describe a tensor whose type has no `DType`.
  tflite::TensorType storedType = {};
  uint32_t buffer = 0;
  uint64_t bufferSize = 0;
};

struct Subgraph {
  std::string name;
  std::vector<TensorInfo> tensors;
  std::vector<int32_t> inputs, outputs;
  std::vector<Operator> operators;
  std::vector<std::pair<int32_t, int32_t>> controlEdges; // from one operator to a later one
  int32_t debugIndex = kNoDebugIndex;
};

struct Signature {
  using Ports = std::vector<std::pair<std::string, int32_t>>; // keys and tensors

  std::string key;
  uint32_t subgraph = 0;
  Ports inputs, outputs;
  std::string tag; // the SavedModel's, which only old writers stored
};

struct Model {
  std::string description;
  std::vector<Subgraph> subgraphs;
  std::vector<Signature> signatures;
  std::vector<std::pair<std::string, std::string>> metadata; // names and bytes
  std::vector<std::string> unnamedMetadata;                  // as old writers stored it
  std::vector<ZipFile> associatedFiles;

  /// Why the file cannot be written again without loss, as an error message; empty if it can. The
  /// other members then lack that part, and only serve to describe the file.
  std::string refusal;
};

constexpr uint32_t kSchemaVersion = 3;

/// Entries of the metadata that describe the file itself, so that each writer makes its own.
constexpr StringRef kRuntimeKey = "min_runtime_version", kBufferLocationKey = "buffer_location";

/// The file's name for an element type, if it has one.
std::optional<tflite::TensorType> tensorTypeOf(DType dtype);

std::optional<DType> dtypeOf(tflite::TensorType type);

/// "INT2" or "CONV_2D", or the number of one that the schema lacks.
std::string nameOf(tflite::TensorType type);
std::string nameOf(tflite::BuiltinOperator code);
using skerry::nameOf;

} // namespace skerry::formats::lite
