// The base class of the ops that the op tables define, and their verification against their rows.
#pragma once

#include "dialects/table/op_spec.h"

namespace skerry {

/// A view of any op that a table defines. Each op's typed view is generated, and derives from this.
class TableOp : public OpState {
public:
  TableOp() : OpState(nullptr) {}
  explicit TableOp(Operation *op) : OpState(op) {}

  static bool classof(Operation *op) { return OpSpec::of(op->getName()); }

  const OpSpec &getSpec() { return *OpSpec::of((*this)->getName()); }

  /// The values of one entry of the row.
  OperandRange getOperandGroup(unsigned index);
  ResultRange getResultGroup(unsigned index);

  Value getOperand(unsigned index) { return (*this)->getOperand(index); }

  /// The first result, which for most ops is the only one.
  Value getResult() { return (*this)->getResult(0); }

  /// The attribute at `slot` of the row, or its default if it is absent.
  Attribute getAttrOrDefault(unsigned slot);

  /// The attribute `name` or its default, for code that serves several kinds of op. `fallback` is
  /// for those kinds that have no such attribute.
  template <typename T>
  T get(StringRef name, T fallback = {}) {
    std::optional<unsigned> slot = getSpec().findAttr(name);
    return slot ? unwrap<T>(getAttrOrDefault(*slot)) : fallback;
  }

  /// Creates an op outside any block. `attrs` has an entry, or null, for each of `spec.attrs`.
  static TableOp create(const OpSpec &spec, Location location, TypeRange results,
                        ValueRange operands, ArrayRef<Attribute> attrs,
                        DictionaryAttr discardable = nullptr);

protected:
  template <typename T>
  static T unwrap(Attribute attr) {
    if constexpr (std::is_same_v<T, bool>)
      return cast<BoolAttr>(attr).getValue();
    else if constexpr (std::is_same_v<T, int64_t>)
      return cast<IntegerAttr>(attr).getValue().getSExtValue();
    else if constexpr (std::is_same_v<T, float>)
      return static_cast<float>(cast<FloatAttr>(attr).getValueAsDouble());
    else if constexpr (std::is_same_v<T, StringRef>)
      return cast<StringAttr>(attr).getValue();
    else if constexpr (std::is_same_v<T, Type>)
      return cast<TypeAttr>(attr).getValue();
    else if constexpr (std::is_same_v<T, Ints>)
      return llvm::to_vector<6>(llvm::map_range(cast<ArrayAttr>(attr), unwrap<int64_t>));
    else
      return cast_if_present<T>(attr);
  }
};

/// Checks `op` against its row. The typed accessors rely on this. A node of a GraphDef is held to
/// TensorFlow's registry where the IR is more lenient, and its ranks are left to shape inference.
LogicalResult verifyAgainstSpec(TableOp op, bool isNode);

/// Whether the rank of `value` is unknown, or one that `arg` allows.
bool hasAllowedRank(const ArgSpec &arg, Value value);

} // namespace skerry
