#include "dialects/tfl/control_node.h"

namespace skerry::tfl {

/// Ends `body`, whose one op is there already, and gives the node its results.
static void finish(Block &body, OperationState &state) {
  Operation *op = &body.front();
  body.push_back(TableOp::create(YieldOp::spec(), op->getLoc(), {}, op->getResults(), {}));
  state.location = op->getLoc();
  state.addTypes(op->getResultTypes());
  state.addTypes(ControlType::get(op->getContext()));
}

ControlNodeOp wrapInControlNode(Operation *op, ValueRange controls) {
  OpBuilder builder(op->getContext());
  builder.setInsertionPoint(op->getBlock(), std::next(op->getIterator()));
  OperationState state(op->getLoc(), ControlNodeOp::spec().nameIn(op->getContext()), controls, {});
  Block &body = state.addRegion()->emplaceBlock();
  op->moveBefore(&body, body.end());
  finish(body, state);
  Operation *node = builder.create(state);
  for (auto [inner, outer] : llvm::zip(op->getResults(), node->getResults()))
    inner.replaceAllUsesExcept(outer, &body.back());
  return ControlNodeOp(node);
}

ParseResult parseControlNode(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> controls;
  if (parser.parseOperandList(controls, AsmParser::Delimiter::OptionalParen) ||
      parser.resolveOperands(controls, ControlType::get(parser.getContext()), state.operands) ||
      parser.parseKeyword("controls"))
    return failure();
  Block &body = state.addRegion()->emplaceBlock();
  if (!parser.parseGenericOperation(&body, body.begin()))
    return failure();
  finish(body, state);
  return parser.parseOptionalAttrDict(state.attributes);
}

void printControlNode(Operation *node, OpAsmPrinter &printer) {
  Block &body = node->getRegion(0).front();
  if (body.front().getNextNode() != &body.back() ||
      !llvm::equal(body.front().getResults(), body.back().getOperands()) ||
      !node->getAttrs().empty())
    return printer.printGenericOp(node);
  printer.getStream() << node->getName();
  if (node->getNumOperands() != 0)
    printer << '(' << node->getOperands() << ')';
  printer << " controls ";
  printer.printGenericOp(&body.front());
}

} // namespace skerry::tfl
