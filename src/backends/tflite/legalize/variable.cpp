// Builtins with state: variables and random numbers.
#include "backends/tflite/legalize/lowering.h"
#include "dialects/tf/variables.h"

namespace skerry::legalize {

using namespace tf;

/// The runtime tells variables apart by their names alone, which a node may have left empty.
static Outcome nameHandle(VarHandleOp op, Emitter &e) {
  std::string symbol = getVariableSymbol(op);
  if (op.getContainer().empty() && op.getSharedName() == symbol)
    return {};
  return e.become<VarHandleOp>(
      {}, {{"container", StringRef()}, {"shared_name", StringAttr::get(e.getContext(), symbol)}});
}

static Outcome handle(VarHandleOp op, Emitter &e) {
  TensorType contents = getContentsType(op.getResult());
  std::optional<DType> dtype = contents ? toDType(contents) : std::nullopt;
  if (dtype && !tfl::ReadVariableOp::spec().results.front().types.contains(*dtype))
    return fail("TFLite's variables do not hold {0}", nameOf(*dtype));
  return e.become<tfl::VarHandleOp>({});
}

static Outcome random(TableOp op, Emitter &e) {
  return becomeBuiltin(op, e, e.cast(op.getOperand(0), DType::I32));
}

void addVariableRules(Lowerings &rules) {
  rules.tune.anyRank.add(nameHandle);
  rules.legalize.anyRank.add(handle);
  rules.legalize.anyRank.add<RandomUniformOp, RandomStandardNormalOp>(random);
}

} // namespace skerry::legalize
