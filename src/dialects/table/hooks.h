// What an op has besides its `OpSpec`: further checks, and a syntax of its own.
#pragma once

#include "dialects/table/constraints.h"

namespace skerry {

struct OpHooks {
  ArrayRef<Constraint> constraints; // of its row

  /// These run on ops that agree with their row. An error completes "'tf.Add' op ...".
  SmallVector<std::function<Error(TableOp)>, 1> checks;
  std::function<Error(TableOp, SymbolTableCollection &)> checkCallees;

  ParseResult (*parse)(OpAsmParser &, OperationState &) = nullptr;
  void (*print)(Operation *, OpAsmPrinter &) = nullptr;

  static OpHooks &of(OperationName name);
};

/// Adds checks to the ops of a context.
class Verifiers {
public:
  explicit Verifiers(MLIRContext *context) : context(context) {}

  template <typename Op>
    requires(!std::is_same_v<Op, TableOp>)
  void add(Error (*check)(Op)) {
    add<Op>([check](TableOp op) { return check(Op(op.getOperation())); });
  }

  template <typename... Ops>
    requires(sizeof...(Ops) > 0)
  void add(const std::function<Error(TableOp)> &check) {
    (hooksOf<Ops>().checks.push_back(check), ...);
  }

  void add(const OpSpec &spec, const std::function<Error(TableOp)> &check) {
    OpHooks::of(spec.nameIn(context)).checks.push_back(check);
  }

  template <typename... Ops>
  void addForCallees(const std::function<Error(TableOp, SymbolTableCollection &)> &check) {
    ((hooksOf<Ops>().checkCallees = check), ...);
  }

private:
  template <typename Op>
  OpHooks &hooksOf() {
    return OpHooks::of(Op::spec().nameIn(context));
  }

  MLIRContext *context;
};

/// Success if `condition` holds, and otherwise an error of `fail`.
template <typename... Args>
Error require(bool condition, const char *pattern, Args &&...args) {
  return condition ? Error::success() : fail(pattern, std::forward<Args>(args)...);
}

/// Reports `error`, if it is one, as what is wrong with `op`.
inline LogicalResult reportInvalid(Operation *op, Error error) {
  return error ? op->emitOpError(toString(std::move(error))) : success();
}

} // namespace skerry
