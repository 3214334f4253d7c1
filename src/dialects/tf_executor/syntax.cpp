// The syntax of the `tf_executor` ops that ODS cannot describe.
#include "dialects/tf_executor/islands.h"

namespace skerry::tf_executor {

using Operands = SmallVector<OpAsmParser::UnresolvedOperand>;

/// The types of a node's data operands and results, given the one type that its short form shows.
using ShortForm = function_ref<FunctionType(Type)>;

static Type scalarOfWidth(Type any, unsigned width) {
  return RankedTensorType::get({}, IntegerType::get(any.getContext(), width));
}

static FunctionType nodeType(ArrayRef<Type> inputs, SmallVector<Type> outputs) {
  MLIRContext *context = inputs.front().getContext();
  outputs.push_back(ControlType::get(context));
  return FunctionType::get(context, inputs, outputs);
}

static FunctionType passThrough(Type type) { return nodeType(type, {type}); }
static FunctionType switchType(Type type) {
  return nodeType({type, scalarOfWidth(type, 1)}, {type, type});
}
static FunctionType mergeType(Type type) {
  return nodeType({type, type}, {type, scalarOfWidth(type, 32)});
}

/// Parses `: type {attributes}`, where the type is short or a function's. Operands that it does not
/// cover are control edges.
static ParseResult parseNodeTail(OpAsmParser &parser, OperationState &state,
                                 const Operands &operands, ShortForm expand) {
  SMLoc location = parser.getCurrentLocation();
  Type type;
  if (parser.parseColonType(type) || parser.parseOptionalAttrDict(state.attributes))
    return failure();
  FunctionType full = isa<FunctionType>(type) ? cast<FunctionType>(type) : expand(type);
  SmallVector<Type> inputs(full.getInputs());
  inputs.resize(std::max(inputs.size(), operands.size()), ControlType::get(type.getContext()));
  state.addTypes(full.getResults());
  return parser.resolveOperands(operands, inputs, location, state.operands);
}

static void printNodeTail(OpAsmPrinter &printer, Operation *op, ShortForm expand,
                          ArrayRef<StringRef> shownAttrs = {}) {
  Type type = op->getResult(0).getType();
  FunctionType implied = expand(type);
  printer << " : ";
  if (llvm::equal(implied.getInputs(), getDataOperands(op).getTypes()) &&
      llvm::equal(implied.getResults(), op->getResultTypes()))
    printer << type;
  else
    printer.printFunctionalType(op);
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue(), shownAttrs);
}

static ParseResult parseNode(OpAsmParser &parser, OperationState &state, ShortForm expand) {
  Operands operands;
  return failure(parser.parseOperandList(operands) ||
                 parseNodeTail(parser, state, operands, expand));
}

static void printNode(OpAsmPrinter &printer, Operation *op, ShortForm expand) {
  printer << ' ' << op->getOperands();
  printNodeTail(printer, op, expand);
}

ParseResult SwitchOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNode(parser, state, switchType);
}
void SwitchOp::print(OpAsmPrinter &printer) { printNode(printer, *this, switchType); }

ParseResult MergeOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNode(parser, state, mergeType);
}
void MergeOp::print(OpAsmPrinter &printer) { printNode(printer, *this, mergeType); }

ParseResult ExitOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNode(parser, state, passThrough);
}
void ExitOp::print(OpAsmPrinter &printer) { printNode(printer, *this, passThrough); }

ParseResult LoopCondOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNode(parser, state, passThrough);
}
void LoopCondOp::print(OpAsmPrinter &printer) { printNode(printer, *this, passThrough); }

static FunctionType switchNType(Type type, size_t outputs) {
  return nodeType({type, scalarOfWidth(type, 32)}, SmallVector<Type>(outputs, type));
}

ParseResult SwitchNOp::parse(OpAsmParser &parser, OperationState &state) {
  Operands operands, controls;
  uint16_t outputs = 0;
  if (parser.parseOperandList(operands, 2) || parser.parseKeyword("of") ||
      parser.parseInteger(outputs) ||
      parser.parseOperandList(controls, AsmParser::Delimiter::OptionalParen))
    return failure();
  operands.append(controls);
  state.addAttribute("num_outs", parser.getBuilder().getI64IntegerAttr(outputs));
  return parseNodeTail(parser, state, operands,
                       [&](Type type) { return switchNType(type, outputs); });
}

void SwitchNOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getData() << ", " << getIndex() << " of " << getNumOuts();
  if (!getControlInputs().empty())
    printer << " (" << getControlInputs() << ')';
  printNodeTail(printer, *this, [&](Type type) { return switchNType(type, getNumOuts()); },
                {"num_outs"});
}

constexpr int64_t kDefaultParallelIterations = 10;

ParseResult EnterOp::parse(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  std::string frame;
  int64_t iterations = kDefaultParallelIterations;
  if (parser.parseOperandList(operands) || parser.parseKeyword("frame") ||
      parser.parseString(&frame) ||
      (succeeded(parser.parseOptionalKeyword("parallel_iterations")) &&
       parser.parseInteger(iterations)))
    return failure();
  Builder &builder = parser.getBuilder();
  state.addAttribute("frame_name", builder.getStringAttr(frame));
  state.addAttribute("parallel_iterations", builder.getI64IntegerAttr(iterations));
  state.addAttribute("is_constant",
                     builder.getBoolAttr(succeeded(parser.parseOptionalKeyword("constant"))));
  return parseNodeTail(parser, state, operands, passThrough);
}

void EnterOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOperands() << " frame " << getFrameNameAttr();
  if (getParallelIterations() != kDefaultParallelIterations)
    printer << " parallel_iterations " << getParallelIterations();
  if (getIsConstant())
    printer << " constant";
  printNodeTail(printer, *this, passThrough, getAttributeNames());
}

/// Parses the body of a graph or an island, and returns its terminator.
template <typename Op, typename Terminator>
static Operation *parseBody(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  Region &body = *state.addRegion();
  if (parser.parseRegion(body))
    return nullptr;
  Op::ensureTerminator(body, parser.getBuilder(), state.location);
  if (body.hasOneBlock() && isa<Terminator>(body.front().back()))
    return &body.front().back();
  parser.emitError(location, "needs one block that ends in ") << Terminator::getOperationName();
  return nullptr;
}

static void printBody(OpAsmPrinter &printer, Operation *op) {
  printer << ' ';
  printer.printRegion(op->getRegion(0));
  printer.printOptionalAttrDict(op->getAttrs());
}

ParseResult GraphOp::parse(OpAsmParser &parser, OperationState &state) {
  Operation *fetch = parseBody<GraphOp, FetchOp>(parser, state);
  if (!fetch)
    return failure();
  state.addTypes(getDataOperands(fetch).getTypes());
  return parser.parseOptionalAttrDict(state.attributes);
}

void GraphOp::print(OpAsmPrinter &printer) { printBody(printer, *this); }

/// Parses the op after `wraps`, and returns the yield of its results.
static Operation *parseWrapped(OpAsmParser &parser, OperationState &state) {
  Block &body = state.addRegion()->emplaceBlock();
  Operation *wrapped = parser.parseGenericOperation(&body, body.begin());
  if (!wrapped)
    return nullptr;
  state.location = wrapped->getLoc();
  OpBuilder builder(parser.getContext());
  builder.setInsertionPointToEnd(&body);
  return YieldOp::create(builder, wrapped->getLoc(), wrapped->getResults());
}

ParseResult IslandOp::parse(OpAsmParser &parser, OperationState &state) {
  Type control = ControlType::get(parser.getContext());
  Operands controls;
  if (parser.parseOperandList(controls, AsmParser::Delimiter::OptionalParen) ||
      parser.resolveOperands(controls, control, state.operands))
    return failure();
  Operation *yield = succeeded(parser.parseOptionalKeyword("wraps"))
                         ? parseWrapped(parser, state)
                         : parseBody<IslandOp, YieldOp>(parser, state);
  if (!yield)
    return failure();
  state.addTypes(yield->getOperandTypes());
  state.addTypes(control);
  return parser.parseOptionalAttrDict(state.attributes);
}

void IslandOp::print(OpAsmPrinter &printer) {
  if (!getControlInputs().empty())
    printer << '(' << getControlInputs() << ')';
  Operation *wrapped = getWrappedOp(*this);
  // The short form has room for one location and no attributes.
  if (!wrapped || wrapped->getLoc() != getLoc() || getBody()->back().getLoc() != getLoc() ||
      !(*this)->getAttrs().empty())
    return printBody(printer, *this);
  printer << " wraps ";
  printer.printGenericOp(wrapped);
}

} // namespace skerry::tf_executor
