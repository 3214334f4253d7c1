#include "dialects/tfl/ops.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"

#include "dialects/tfl/dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/tfl/attrs.cpp.inc"

namespace skerry::tfl {

#include "dialects/tfl/ops.cpp.inc"

void TflDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/tfl/attrs.cpp.inc"
      >();
  addTableOps(*this, kOps);
}

Operation *TflDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                           Location location) {
  if (!isa<ElementsAttr, UnitAttr>(value))
    return nullptr;
  if (arith::ConstantOp::isBuildableWith(value, type) && toDType(type) != DType::String)
    return arith::ConstantOp::create(builder, location, type, cast<TypedAttr>(value));
  const OpSpec &spec = isa<UnitAttr>(value) ? NoValueOp::spec() : PseudoConstOp::spec();
  return builder.create(OperationState(location, spec.nameIn(getContext()), {}, type,
                                       builder.getNamedAttr("value", value)));
}

Value createConstant(OpBuilder &builder, Location location, const Tensor &value) {
  MLIRContext *context = builder.getContext();
  return context->getLoadedDialect<TflDialect>()
      ->materializeConstant(builder, toAttribute(context, value), typeOf(context, value), location)
      ->getResult(0);
}

Attribute MirrorPadAttr::parse(AsmParser &parser, Type) {
  StringRef mode;
  if (succeeded(parser.parseOptionalKeyword(&mode, {"REFLECT", "SYMMETRIC"})))
    return get(parser.getContext(), mode);
  parser.emitError(parser.getCurrentLocation(), "expected REFLECT or SYMMETRIC");
  return {};
}

void MirrorPadAttr::print(AsmPrinter &printer) const { printer << ' ' << getMode(); }

} // namespace skerry::tfl
