// Registers the `tf` dialect: its ops, its inliner interface and how it materializes constants.
#include "dialects/canonical_forms.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf/ops.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf/verifiers.h"

#include "mlir/Transforms/InliningUtils.h"

MLIR_DEFINE_EXPLICIT_TYPE_ID(skerry::tf::TfDialect)

namespace skerry::tf {

#include "dialects/tf/ops.cpp.inc"

namespace {

struct Inliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *callee, bool) const override {
    auto noInline = callee->getAttrOfType<BoolAttr>("tf._noinline");
    return !noInline || !noInline.getValue();
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }

  /// An op without a device runs on that of the call.
  void processInlinedCallBlocks(Operation *call,
                                iterator_range<Region::iterator> blocks) const override {
    auto isPlaced = [](Operation *op) {
      auto device = op->getAttrOfType<StringAttr>("device");
      return device && !device.empty();
    };
    if (!isPlaced(call))
      return;
    for (Block &block : blocks)
      block.walk([&](Operation *op) {
        if (isTfOp(op) && !isa<YieldOp>(op) && !isPlaced(op))
          op->setAttr("device", call->getAttr("device"));
      });
  }

  /// A caller and its callee may know different amounts about a value's shape.
  Operation *materializeCallConversion(OpBuilder &builder, Value input, Type type,
                                       Location location) const override {
    if (!isa<TensorType>(type) || toDType(type) != toDType(input.getType()))
      return nullptr;
    return create<CastOp>(builder, location, type, input,
                          builder.getNamedAttr("Truncate", builder.getBoolAttr(false)));
  }
};

} // namespace

TfDialect::TfDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<TfDialect>()) {
  context->loadDialect<tf_type::TfTypeDialect>();
  addTableOps(*this, kOps);
  enforceConstraints(context, kOpsConstraints);
  addRuntimeOps(*this);
  addVerifiers(context);
  addInterfaces<Inliner>();
  allowUnknownOperations(); // users register ops of their own
}

Operation *TfDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                          Location location) {
  if (!isa<ElementsAttr>(value))
    return nullptr;
  Operation *constant = create<ConstOp>(builder, location, type, {});
  constant->setAttr("value", value);
  return constant;
}

void TfDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  CanonicalForms::collect(*this, patterns);
}

bool isIota(Value indices) {
  if (auto range = indices.getDefiningOp<RangeOp>())
    return findInt(range.getStart()) == 0 && findInt(range.getDelta()) == 1;
  std::optional<Ints> values = findInts(indices);
  return values && isRanked(indices) && rankOf(indices) == 1 &&
         *values == axesBetween(0, std::ssize(*values));
}

Value createConstant(OpBuilder &builder, Location location, ElementsAttr value) {
  auto *dialect = builder.getContext()->getLoadedDialect<TfDialect>();
  return dialect->materializeConstant(builder, value, value.getType(), location)->getResult(0);
}

} // namespace skerry::tf
