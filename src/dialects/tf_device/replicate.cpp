// The syntax and the verifier of `tf_device.replicate`.
#include "dialects/tf_device/ops.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::tf_device {

MutableArrayRef<OpOperand> ReplicateOp::getOperandsFor(BlockArgument argument) {
  unsigned position = argument.getArgNumber(), replicated = getNumReplicatedArguments();
  MutableArrayRef<OpOperand> operands = (*this)->getOpOperands();
  return isPacked(argument) ? operands.slice(replicated * getN() + position - replicated, 1)
                            : operands.slice(position * getN(), getN());
}

LogicalResult ReplicateOp::verifyRegions() {
  size_t replicas = getN();
  for (NamedAttribute entry :
       getDevicesAttr() ? getDevicesAttr().getValue() : ArrayRef<NamedAttribute>())
    if (auto devices = dyn_cast<ArrayAttr>(entry.getValue());
        !devices || devices.size() != replicas || !llvm::all_of(devices, llvm::IsaPred<StringAttr>))
      return emitOpError("needs one device for each replica in ") << entry.getName();
  if (getReplicatedInputs().size() % replicas != 0 ||
      getBody()->getNumArguments() != getNumReplicatedArguments() + getPackedInputs().size())
    return emitOpError("needs an argument for each packed input, and for each ")
           << replicas << " replicated ones";
  for (BlockArgument argument : getBody()->getArguments())
    for (OpOperand &operand : getOperandsFor(argument))
      if (!areCastCompatible(operand.get().getType(), argument.getType()))
        return emitOpError("has an operand that does not fit argument ") << argument.getArgNumber();

  OperandRange returned = getBody()->getTerminator()->getOperands();
  auto fits = [&](OpResult result) {
    return areCastCompatible(result.getType(),
                             returned[result.getResultNumber() / replicas].getType());
  };
  if (getNumResults() != returned.size() * replicas || !llvm::all_of(getResults(), fits))
    return emitOpError("needs one result for each replica of each value that it returns");
  return success();
}

namespace {

/// `[%a, %b] as %x: type`, or for a packed input `%a as %x: type`.
struct ParsedInput {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  OpAsmParser::Argument argument;
  bool isPacked;

  ParseResult parse(OpAsmParser &parser) {
    if (parser.parseOperandList(operands, AsmParser::Delimiter::OptionalSquare))
      return failure();
    isPacked = operands.empty();
    return failure((isPacked && parser.parseOperand(operands.emplace_back())) ||
                   parser.parseKeyword("as") || parser.parseArgument(argument, /*allowType=*/true));
  }
};

} // namespace

ParseResult ReplicateOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<ParsedInput, 4> inputs;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     [&] { return inputs.emplace_back().parse(parser); }) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  auto count = dyn_cast_if_present<IntegerAttr>(state.attributes.get("n"));
  constexpr int64_t kMostReplicas = 1 << 20;
  auto replicas = static_cast<size_t>(count ? count.getValue().getLimitedValue() : 0);
  if (replicas < 2 || replicas > kMostReplicas)
    return parser.emitError(location, "needs 'n' to be from 2 to ") << kMostReplicas;

  SmallVector<ParsedInput, 4> packed(
      llvm::make_filter_range(inputs, std::mem_fn(&ParsedInput::isPacked)));
  llvm::erase_if(inputs, std::mem_fn(&ParsedInput::isPacked));
  inputs.append(packed);
  SmallVector<OpAsmParser::Argument> arguments;
  int32_t sizes[2] = {};
  for (const ParsedInput &input : inputs) {
    if (!input.isPacked && input.operands.size() != replicas)
      return parser.emitError(location, "needs one value for each replica in each list");
    if (parser.resolveOperands(input.operands, input.argument.type, state.operands))
      return failure();
    arguments.push_back(input.argument);
    sizes[input.isPacked] += static_cast<int32_t>(input.operands.size());
  }
  state.attributes.set(getOperandSegmentSizeAttr(),
                       parser.getBuilder().getDenseI32ArrayAttr(sizes));

  Region &body = *state.addRegion();
  if (parser.parseRegion(body, arguments))
    return failure();
  ensureTerminator(body, parser.getBuilder(), state.location);
  if (!body.hasOneBlock() || !isa<ReturnOp>(body.front().back()))
    return parser.emitError(location, "needs one block that ends in tf_device.return");
  for (Type type : body.front().back().getOperandTypes())
    state.types.append(replicas, type);
  return success();
}

void ReplicateOp::print(OpAsmPrinter &printer) {
  if (getNumOperands() != 0) {
    printer << '(';
    llvm::interleaveComma(getBody()->getArguments(), printer, [&](BlockArgument argument) {
      printer << (isPacked(argument) ? "" : "[");
      llvm::interleaveComma(getOperandsFor(argument), printer,
                            [&](OpOperand &operand) { printer << operand.get(); });
      printer << (isPacked(argument) ? "" : "]") << " as " << argument << ": "
              << argument.getType();
    });
    printer << ')';
  }
  printer.printOptionalAttrDict((*this)->getAttrDictionary().getValue(),
                                {getOperandSegmentSizeAttr()});
  printer << ' ';
  printer.printRegion(getBodyRegion(), /*printEntryBlockArgs=*/false);
}

} // namespace skerry::tf_device
