#include "decompose/decompositions.h"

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

} // namespace skerry::decompose
