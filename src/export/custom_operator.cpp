#include "export/custom_operator.h"

#include "dialects/table/table_op.h"
#include "export/node_def.h"

#include <flatbuffers/flexbuffers.h>

namespace skerry {

using proto::AttrValue;

/// A type, a shape or a tensor has no form here, and is left out.
static void addToMap(flexbuffers::Builder &map, const char *key, const AttrValue &value) {
  auto addList = [&](const auto &items, auto add) {
    if (!items.empty())
      map.TypedVector(key, [&] { llvm::for_each(items, add); });
  };
  if (value.has_s())
    map.String(key, value.s());
  else if (value.has_i())
    map.Int(key, value.i());
  else if (value.has_f())
    map.Float(key, value.f());
  else if (value.has_b())
    map.Bool(key, value.b());
  addList(value.list().i(), [&](int64_t item) { map.Int(item); });
  addList(value.list().f(), [&](float item) { map.Float(item); });
  if (!value.list().s().empty())
    map.Vector(key, [&] {
      llvm::for_each(value.list().s(), [&](const std::string &item) { map.String(item); });
    });
}

Expected<formats::lite::Operator> exportCustomOperator(Operation *op) {
  proto::NodeDef node = SKERRY_TRY(exportNodeDef(op));
  flexbuffers::Builder options;
  if (op->isRegistered())
    options.Vector([&] {
      options.String(node.op());
      options.String(node.SerializeAsString());
    });
  else
    options.Map([&] {
      for (const proto::AttrEntry &attr : node.attr())
        addToMap(options, attr.key().c_str(), attr.value());
    });
  options.Finish();
  return formats::lite::Operator{.code = tflite::BuiltinOperator::CUSTOM,
                                 .customCode = (op->isRegistered() ? "Flex" : "") + node.op(),
                                 .customOptions = options.GetBuffer()};
}

} // namespace skerry
