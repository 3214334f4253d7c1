#include "dialects/table/short_form.h"

namespace skerry {

ParseResult parseShortForm(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseOperandList(operands) || parser.parseRParen() ||
                   parser.parseGenericOperationAfterOpName(state, ArrayRef(operands)));
  Type type;
  if (parser.parseOperandList(operands) || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  state.addTypes(type);
  return parser.resolveOperands(operands, type, state.operands);
}

void printShortForm(Operation *op, OpAsmPrinter &printer) {
  printer.getStream() << op->getName();
  Type type = op->getResult(0).getType();
  if (llvm::any_of(op->getOperandTypes(), [&](Type operand) { return operand != type; }))
    return printer.printGenericOp(op, /*printOpName=*/false);
  printer << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " : " << type;
}

} // namespace skerry
