// Registers the `mhlo` dialect, and parses and prints its attribute for bounded dynamic dimensions.
#include "dialects/mhlo/attributes.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

#include "dialects/mhlo/dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/mhlo/attrs.cpp.inc"

namespace skerry::mhlo {

void MhloDialect::initialize() {
  addAttributes<TypeExtensionsAttr>();
  allowUnknownOperations();
}

Attribute TypeExtensionsAttr::parse(AsmParser &parser, Type) {
  Ints bounds;
  auto parseBound = [&]() -> ParseResult {
    int64_t &bound = bounds.emplace_back(kDynamicDim);
    return failure(failed(parser.parseOptionalQuestion()) && parser.parseInteger(bound));
  };
  if (parser.parseLess() || parser.parseKeyword("bounds") || parser.parseEqual() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseBound) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), bounds);
}

void TypeExtensionsAttr::print(AsmPrinter &printer) const {
  printer << "<bounds = [";
  llvm::interleaveComma(getBounds(), printer, [&](int64_t bound) {
    printer << (bound == kDynamicDim ? "?" : std::to_string(bound));
  });
  printer << "]>";
}

} // namespace skerry::mhlo
