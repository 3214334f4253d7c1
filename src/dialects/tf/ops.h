// The `tf` dialect: TensorFlow's ops, as registry.ops and compiler.ops list them.
#pragma once

#include "dialects/table/table_op.h"
#include "dialects/tf_type/constants.h"

namespace skerry::tf {

class TfDialect : public Dialect {
public:
  explicit TfDialect(MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() { return "tf"; }

  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                 Location location) override;
  void getCanonicalizationPatterns(RewritePatternSet &patterns) const override;
};

#include "dialects/tf/ops.h.inc"

/// Whether `op` is of this dialect, registered or not.
inline bool isTfOp(Operation *op) { return op->getName().getDialectNamespace() == "tf"; }

/// Creates an op with the attributes `attrs`, inherent or not.
template <typename Op>
Op create(OpBuilder &builder, Location location, TypeRange results, ValueRange operands,
          ArrayRef<NamedAttribute> attrs = {}) {
  OperationState state(location, Op::spec().nameIn(builder.getContext()), operands, results, attrs);
  return Op(builder.create(state));
}

/// Whether the vector `indices` counts 0, 1, 2, ...
bool isIota(Value indices);

Value createConstant(OpBuilder &builder, Location location, ElementsAttr value);

} // namespace skerry::tf

MLIR_DECLARE_EXPLICIT_TYPE_ID(skerry::tf::TfDialect)
