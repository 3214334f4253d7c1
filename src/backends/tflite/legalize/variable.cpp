#include "backends/tflite/legalize/lowering.h"
#include "decompose/decompositions.h"
#include "dialects/tf/variables.h"

namespace skerry::legalize {

using namespace tf;

static Outcome requireRankedVariable(TableOp op, Emitter &) {
  TensorType contents = getContentsType(op.getOperand(0));
  return contents && contents.hasRank() ? Outcome() : fail("{0}", Rules::kUnknownRank);
}

static Outcome requireRankedOperands(TableOp op, Emitter &) {
  auto isKnown = [](Value operand) {
    return isRanked(operand) || dtypeOf(operand) == DType::Resource;
  };
  return llvm::all_of(op->getOperands(), isKnown) ? Outcome() : fail("{0}", Rules::kUnknownRank);
}

/// The shape of the variable that `op` updates.
static Term shapeOfVariable(TableOp op, Emitter &e) {
  return e.shape(decompose::readVariable(op.getOperand(0), op->getOperands().back(), e));
}

static Outcome withLastOperand(TableOp op, Value last, Emitter &e) {
  SmallVector<Value> operands(op->getOperands());
  operands.back() = last;
  return e.makeAll(op.getSpec(), {}, operands, {}, op);
}

/// The operand of an update of the whole variable must have its shape, even if undeclared.
static Outcome shapeAmount(TableOp op, Emitter &e) {
  Value amount = op.getOperand(1);
  return isRanked(amount)
             ? Outcome()
             : withLastOperand(op, e.make<ReshapeOp>({amount, shapeOfVariable(op, e)}), e);
}

/// The older scatters take one update for all rows, which TFLite's ops do not.
static Outcome spreadUpdate(TableOp op, Emitter &e) {
  Value indices = op.getOperand(1), update = op.getOperand(2);
  if (rankOf(update) > 0)
    return {};
  Term shape = e.concat({e.shape(indices), e.slice(shapeOfVariable(op, e), 0, 1, std::nullopt)}, 0);
  Term spread = e.make<BroadcastToOp>({update, shape});
  return hasRank(spread, 0) ? Outcome() : withLastOperand(op, spread, e);
}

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

template <typename Op>
static Outcome random(TableOp op, Emitter &e) {
  return e.become<Op>(e.cast(op.getOperand(0), DType::I32));
}

void addVariableRules(Lowerings &rules) {
  const RuleSet &decompositions = decompose::getResourceDecompositions();
  for (const OpSpec &spec : kOps) {
    if (!spec.results.empty() || decompositions.find(&spec).empty())
      continue;
    bool isWhole = &spec == &AssignAddVariableOp::spec() || &spec == &AssignSubVariableOp::spec();
    rules.decompose.anyRank.add(spec, requireRankedVariable);
    rules.decompose.anyRank.add(spec, isWhole ? shapeAmount : requireRankedOperands);
  }
  rules.decompose.anyRank.add<ResourceScatterUpdateOp, ResourceScatterAddOp, ResourceScatterSubOp,
                              ResourceScatterMaxOp, ResourceScatterMinOp>(spreadUpdate);
  rules.decompose.anyRank.append(decompositions);

  rules.tune.anyRank.add(nameHandle);
  rules.legalize.anyRank.add(handle);
  rules.legalize.anyRank.add<ReadVariableOp>(direct<tfl::ReadVariableOp>);
  rules.legalize.anyRank.add<AssignVariableOp>(direct<tfl::AssignVariableOp>);
  rules.legalize.anyRank.add<RandomUniformOp>(random<tfl::RandomUniformOp>);
  rules.legalize.anyRank.add<RandomStandardNormalOp>(random<tfl::RandomStandardNormalOp>);
  rules.legalize.anyRank.add<MultinomialOp>(direct<tfl::MultinomialOp>);
}

} // namespace skerry::legalize
