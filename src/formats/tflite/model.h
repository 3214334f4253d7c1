// A .tflite file as plain data.
#pragma once

#include "formats/tflite/schema_generated.h"
#include "tensor/tensor.h"

#include <string>
#include <variant>
#include <vector>

namespace skerry::formats::lite {

/// The value of a field of an options table. An enum's is its name.
using OptionValue =
    std::variant<int64_t, float, std::string, std::vector<int32_t>, std::vector<float>>;

struct Option {
  StringRef field;
  OptionValue value;
};

struct Operator {
  tflite::BuiltinOperator code;
  int version = 1;
  std::vector<int32_t> inputs, outputs; // indices of tensors; -1 is an omitted input
  tflite::BuiltinOptions optionsTable = tflite::BuiltinOptions::NONE;
  SmallVector<Option, 0> options; // those that the table has no field for are not stored

  // Of the code CUSTOM.
  std::string customCode;
  std::vector<uint8_t> customOptions;
};

struct TensorInfo {
  std::string name;
  DType dtype;
  std::optional<Shape> shape; // nothing if the rank is unknown
  std::optional<Tensor> data; // of a constant
};

struct Subgraph {
  std::string name;
  std::vector<TensorInfo> tensors;
  std::vector<int32_t> inputs, outputs;
  std::vector<Operator> operators;
};

struct Signature {
  using Ports = std::vector<std::pair<std::string, int32_t>>; // keys and tensors

  std::string key;
  uint32_t subgraph = 0;
  Ports inputs, outputs;
};

struct Model {
  std::string description;
  std::vector<Subgraph> subgraphs;
  std::vector<Signature> signatures;
  std::vector<std::pair<std::string, std::string>> metadata; // names and bytes
};

/// The file's name for an element type, if it has one.
std::optional<tflite::TensorType> tensorTypeOf(DType dtype);

} // namespace skerry::formats::lite
