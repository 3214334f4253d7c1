// A dispatch table from kinds of op to functions, such as shape rules, kernels or rewrites.
#pragma once

#include "dialects/table/table_op.h"

#include <functional>

namespace skerry {

/// Functions looked up by the kind of op that they serve: shape rules, kernels, rewrites.
template <typename Result, typename Context>
class OpFunctions {
public:
  using Function = std::function<Result(TableOp, Context &)>;

  /// Adds a function for the op whose typed view it takes.
  template <typename Op>
    requires(!std::is_same_v<Op, TableOp>)
  void add(Result (*function)(Op, Context &)) {
    add<Op>([function](TableOp op, Context &context) {
      return function(Op(op.getOperation()), context);
    });
  }

  /// Adds one function for several ops.
  template <typename... Ops>
    requires(sizeof...(Ops) > 0)
  void add(const Function &function) {
    for (const OpSpec *spec : {&Ops::spec()...})
      add(*spec, function);
  }

  void add(const OpSpec &spec, const Function &function) { functions[&spec].push_back(function); }

  void append(const OpFunctions &other) {
    for (const auto &[spec, more] : other.functions)
      functions[spec].append(more);
  }

  /// The functions for `op`, in the order in which they were added.
  ArrayRef<Function> find(Operation *op) const { return find(OpSpec::of(op->getName())); }

  ArrayRef<Function> find(const OpSpec *spec) const {
    auto found = functions.find(spec);
    return found == functions.end() ? ArrayRef<Function>() : found->second;
  }

private:
  DenseMap<const OpSpec *, SmallVector<Function, 1>> functions;
};

} // namespace skerry
