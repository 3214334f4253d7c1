// Ops on variables, as a read, arithmetic and a write.
#include "decompose/families.h"
#include "dialects/tf/variables.h"

namespace skerry::decompose {

using namespace tf;

Term readVariable(Value handle, Value model, Emitter &e) {
  return e.make<ReadVariableOp>(dtypeOf(model), handle);
}

void writeVariable(Value handle, Term value) {
  value.emitter->makeAll(AssignVariableOp::spec(), {}, {handle, value});
}

/// The rule for an op that replaces its variable by `update(variable, op)`.
static RuleSet::Function updating(Term (*update)(Term, TableOp)) {
  return [=](TableOp op, Emitter &e) {
    writeVariable(op.getOperand(0),
                  update(readVariable(op.getOperand(0), op->getOperands().back(), e), op));
    return Outcome::erase();
  };
}

/// `Op` on the variable's value and the other operands of `op`.
template <typename Op>
static Term onValue(Term variable, TableOp op) {
  SmallVector<Value> operands(op->getOperands());
  operands.front() = variable;
  Emitter &e = *variable.emitter;
  return e.term(e.makeAll(Op::spec(), variable.getType(), operands, {}, op).front());
}

/// The older scatters index the first axis only. One update may stand for all, which XLA's kernel
/// of `Op` takes but its shape rule does not.
template <typename Op>
static Term scatterRows(Term variable, TableOp op) {
  Emitter &e = *variable.emitter;
  SmallVector<Value> operands = {variable, e.expandDims(op.getOperand(1), -1), op.getOperand(2)};
  return hasRank(operands.back(), 0)
             ? e.term(declare<Op>(e, variable.getType(), operands).getResult())
             : e.make<Op>(operands);
}

static Outcome gather(ResourceGatherOp op, Emitter &e) {
  return e.become<GatherV2Op>({readVariable(op.getResource(), op.getResult(), e), op.getIndices(),
                               int64Scalar(op.getBatchDims(), e)});
}

static Outcome gatherNd(ResourceGatherNdOp op, Emitter &e) {
  return e.become<GatherNdOp>({readVariable(op.getResource(), op.getResult(), e), op.getIndices()});
}

static Outcome shape(VariableShapeOp op, Emitter &e) {
  TensorType contents = getContentsType(op.getInput());
  return contents ? e.become<ShapeOp>(e.make<ReadVariableOp>(contents, op.getInput())) : Outcome();
}

const RuleSet &getResourceDecompositions() {
  static const RuleSet all = [] {
    RuleSet rules;
    rules.add<AssignAddVariableOp>(updating(onValue<AddV2Op>));
    rules.add<AssignSubVariableOp>(updating(onValue<SubOp>));
    rules.add<ResourceStridedSliceAssignOp>(updating(onValue<TensorStridedSliceUpdateOp>));
    rules.add<ResourceScatterNdUpdateOp>(updating(onValue<TensorScatterUpdateOp>));
    rules.add<ResourceScatterNdAddOp>(updating(onValue<TensorScatterAddOp>));
    rules.add<ResourceScatterNdSubOp>(updating(onValue<TensorScatterSubOp>));
    rules.add<ResourceScatterNdMaxOp>(updating(onValue<TensorScatterMaxOp>));
    rules.add<ResourceScatterNdMinOp>(updating(onValue<TensorScatterMinOp>));
    rules.add<ResourceScatterUpdateOp>(updating(scatterRows<TensorScatterUpdateOp>));
    rules.add<ResourceScatterAddOp>(updating(scatterRows<TensorScatterAddOp>));
    rules.add<ResourceScatterSubOp>(updating(scatterRows<TensorScatterSubOp>));
    rules.add<ResourceScatterMaxOp>(updating(scatterRows<TensorScatterMaxOp>));
    rules.add<ResourceScatterMinOp>(updating(scatterRows<TensorScatterMinOp>));
    rules.add(gather);
    rules.add(gatherNd);
    rules.add(shape);
    addOptimizerDecompositions(rules);
    return rules;
  }();
  return all;
}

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
  return e.shape(readVariable(op.getOperand(0), op->getOperands().back(), e));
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

/// The older scatters take one update for all rows, which the newer ones do not.
static Outcome spreadUpdate(TableOp op, Emitter &e) {
  Value indices = op.getOperand(1), update = op.getOperand(2);
  if (rankOf(update) > 0)
    return {};
  Term shape = e.concat({e.shape(indices), e.slice(shapeOfVariable(op, e), 0, 1, std::nullopt)}, 0);
  Term spread = e.make<BroadcastToOp>({update, shape});
  return hasRank(spread, 0) ? Outcome() : withLastOperand(op, spread, e);
}

void addVariableDecompositions(Rules &rules) {
  const RuleSet &decompositions = getResourceDecompositions();
  for (const OpSpec &spec : kOps) {
    if (!spec.results.empty() || decompositions.find(&spec).empty())
      continue;
    bool isWhole = &spec == &AssignAddVariableOp::spec() || &spec == &AssignSubVariableOp::spec();
    rules.anyRank.add(spec, requireRankedVariable);
    rules.anyRank.add(spec, isWhole ? shapeAmount : requireRankedOperands);
  }
  rules.anyRank.add<ResourceScatterUpdateOp, ResourceScatterAddOp, ResourceScatterSubOp,
                    ResourceScatterMaxOp, ResourceScatterMinOp>(spreadUpdate);
  rules.anyRank.append(decompositions);
}

} // namespace skerry::decompose
