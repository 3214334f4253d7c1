// The syntax of the types and attributes of the `tfl` dialect.
#include "dialects/tfl/ops.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

namespace skerry::tfl {

static FailureOr<SmallVector<int32_t>> parseIntegers(AsmParser &parser) {
  SmallVector<int32_t> values;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parser.parseInteger(values.emplace_back()); }))
    return failure();
  return values;
}

/// One of two keywords; empty after an error.
static StringRef parseChoice(AsmParser &parser, StringRef first, StringRef second) {
  StringRef choice;
  if (failed(parser.parseOptionalKeyword(&choice, {first, second})))
    parser.emitError(parser.getCurrentLocation(), "expected ") << first << " or " << second;
  return choice;
}

static ParseResult parseFormat(AsmParser &parser, bool &isSparse) {
  StringRef format = parseChoice(parser, "DENSE", "SPARSE_CSR");
  isSparse = format != "DENSE";
  return failure(format.empty());
}

static void printFormat(AsmPrinter &printer, bool isSparse) {
  printer << (isSparse ? "SPARSE_CSR" : "DENSE");
}

} // namespace skerry::tfl

#define GET_TYPEDEF_CLASSES
#include "dialects/tfl/types.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/tfl/attrs.cpp.inc"

namespace skerry::tfl {

void TflDialect::addTypesAndAttributes() {
  addTypes<ControlType>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/tfl/attrs.cpp.inc"
      >();
}

Attribute MirrorPadAttr::parse(AsmParser &parser, Type) {
  StringRef mode = parseChoice(parser, "REFLECT", "SYMMETRIC");
  return mode.empty() ? Attribute() : get(parser.getContext(), mode);
}

void MirrorPadAttr::print(AsmPrinter &printer) const { printer << ' ' << getMode(); }

Attribute LstmKernelTypeAttr::parse(AsmParser &parser, Type) {
  StringRef kind = parseChoice(parser, "FULL", "BASIC");
  return kind.empty() ? Attribute() : get(parser.getContext(), kind);
}

void LstmKernelTypeAttr::print(AsmPrinter &printer) const { printer << ' ' << getKind(); }

Attribute ConstBytesAttr::parse(AsmParser &parser, Type) {
  std::string text, bytes;
  if (parser.parseColon() || parser.parseString(&text))
    return {};
  bool isHex = text.starts_with("0x") && llvm::tryGetFromHex(text.substr(2), bytes);
  return get(parser.getContext(), isHex ? bytes : text);
}

void ConstBytesAttr::print(AsmPrinter &printer) const {
  printer << " : \"0x" << llvm::toHex(getBytes()) << '"';
}

} // namespace skerry::tfl
