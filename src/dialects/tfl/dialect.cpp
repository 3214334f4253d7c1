// Registers the `tfl` dialect: its ops, the checks of their regions, and how it materializes
// constants.
#include "dialects/always_inlines.h"
#include "dialects/canonical_forms.h"
#include "dialects/table/hooks.h"
#include "dialects/tfl/control_node.h"
#include "dialects/tfl/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"

#include "dialects/tfl/dialect.cpp.inc"

namespace skerry::tfl {

#include "dialects/tfl/ops.cpp.inc"

namespace {

Error checkRegions(TableOp op) {
  for (Region &region : op->getRegions())
    if (!region.hasOneBlock() || region.front().empty() || !isa<YieldOp>(region.front().back()))
      return fail("needs regions of one block that ends in tfl.yield");
  return Error::success();
}

} // namespace

void TflDialect::initialize() {
  addTypesAndAttributes();
  addTableOps(*this, kOps);
  addConstraints(getContext(), kOpsConstraints);
  addInterfaces<AlwaysInlines>();

  Verifiers verifiers(getContext());
  verifiers.add<WhileOp, IfOp, ControlNodeOp, CustomTfOp>(checkRegions);
  OpHooks &node = OpHooks::of(ControlNodeOp::spec().nameIn(getContext()));
  node.parse = parseControlNode;
  node.print = printControlNode;
}

void TflDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  CanonicalForms::collect(*this, patterns);
}

Operation *TflDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                           Location location) {
  if (!isa<ElementsAttr, UnitAttr>(value))
    return nullptr;
  if (arith::ConstantOp::isBuildableWith(value, type) && toDType(type) != DType::String)
    return arith::ConstantOp::create(builder, location, type, cast<TypedAttr>(value));
  bool hasScale = isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  const OpSpec &spec = isa<UnitAttr>(value) ? NoValueOp::spec()
                       : hasScale           ? PseudoQconstOp::spec()
                                            : PseudoConstOp::spec();
  OperationState state(location, spec.nameIn(getContext()), {}, type,
                       builder.getNamedAttr("value", value));
  if (hasScale)
    state.addAttribute("qtype", TypeAttr::get(type));
  return builder.create(state);
}

Value createConstant(OpBuilder &builder, Location location, const Tensor &value) {
  MLIRContext *context = builder.getContext();
  return context->getLoadedDialect<TflDialect>()
      ->materializeConstant(builder, toAttribute(context, value), typeOf(context, value), location)
      ->getResult(0);
}

} // namespace skerry::tfl
