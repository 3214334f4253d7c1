// Alias analysis for resource handles.
#pragma once

#include "analysis/handle_flow.h"

namespace skerry {

/// Stands for one variable, table or other piece of state.
using ResourceId = unsigned;

/// Could be any resource.
constexpr ResourceId kUnknownResource = 0;

/// Which resources each handle may refer to. As in TensorFlow, the arguments of a function are
/// distinct resources unless they have the same `tf._resource_arg_unique_id`.
///
/// A function is analysed at the first question about one of its values, together with its callees.
class ResourceAliases {
public:
  /// In ascending order, and only `kUnknownResource` for a value that is newer than the analysis.
  ArrayRef<ResourceId> idsOf(Value handle);

  bool isUnknown(Value handle) { return idsOf(handle).front() == kUnknownResource; }
  bool mayAlias(Value left, Value right);

  /// The resource that `key` stands for wherever it is used.
  ResourceId idOf(Attribute key);

  /// The resource that has a shared name: the given one, or that of `op`.
  ResourceId idOfName(StringAttr container, Attribute sharedName);
  ResourceId idOfName(Operation *op);

private:
  using Ids = SmallVector<ResourceId, 1>;
  class Flow;

  void analyse(FuncOp root);

  /// The positions of the arguments that a result of `function` may be; nothing if it may be
  /// something else.
  std::optional<SmallVector<unsigned>> findPassedArguments(FuncOp function, unsigned result);

  SymbolTableCollection symbols;
  DenseSet<Operation *> analysed;
  DenseMap<Value, Ids> ids;
  DenseMap<Attribute, ResourceId> idsByKey;
  ResourceId lastId = kUnknownResource;
};

} // namespace skerry
