// Converts MLIR types and attributes to TensorFlow's `DataType` and `AttrValue`.
#pragma once

#include "dialects/ir.h"
#include "formats/proto/graph.pb.h"

namespace skerry {

/// The name under which the function `symbol` is exported.
using FunctionNames = function_ref<std::string(StringRef symbol)>;

proto::DataType exportDataType(Type type);
void exportShape(const std::optional<Shape> &shape, proto::TensorShapeProto &message);

/// Nothing for what has no such form, and for a function unless there are `functionNames`.
std::optional<proto::AttrValue> exportAttr(Attribute attr, FunctionNames functionNames);

} // namespace skerry
