#include "dialects/tf/variables.h"
#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

/// The value of the variable that is the first operand of `op`, as elements of `model`'s type.
static Term read(TableOp op, Value model, Emitter &e) {
  return e.make<ReadVariableOp>(dtypeOf(model), op.getOperand(0));
}

/// The rule for an op that replaces its variable by `update(variable, op)`.
static Rules::Function updating(Term (*update)(Term, TableOp)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    Term variable = read(op, op->getOperands().back(), e);
    bool isWhole = isa<AssignAddVariableOp, AssignSubVariableOp>(op.getOperation());
    if (!isRanked(variable) ||
        (!isWhole && !llvm::all_of(op->getOperands().drop_front(), isRanked)))
      return fail("{0}", Rules::kUnknownRank);
    e.makeAll(AssignVariableOp::spec(), {}, {op.getOperand(0), update(variable, op)});
    return Outcome::erase();
  };
}

/// The operand of an update of the whole variable, which must have its shape even if undeclared.
static Value amountOf(Term variable, TableOp op) {
  Emitter &e = *variable.emitter;
  Value amount = op.getOperand(1);
  return isRanked(amount) ? amount : e.make<ReshapeOp>({amount, e.shape(variable)});
}

template <typename Op>
static Term scatterNd(Term variable, TableOp op) {
  return variable.emitter->make<Op>({variable, op.getOperand(1), op.getOperand(2)});
}

/// The older scatters index the first axis only, and take one update for all.
template <typename Op>
static Term scatterRows(Term variable, TableOp op) {
  Emitter &e = *variable.emitter;
  Value indices = op.getOperand(1), updates = op.getOperand(2);
  if (rankOf(updates) == 0)
    updates = e.make<BroadcastToOp>(
        {updates, e.concat({e.shape(indices), e.slice(e.shape(variable), 0, 1, std::nullopt)}, 0)});
  return e.make<Op>({variable, e.expandDims(indices, -1), updates});
}

static Term assignSlice(Term variable, TableOp op) {
  SmallVector<Value> operands(op->getOperands());
  operands.front() = variable;
  return variable.emitter->term(
      variable.emitter
          ->makeAll(TensorStridedSliceUpdateOp::spec(), variable.getType(), operands, {}, op)
          .front());
}

static Outcome gather(ResourceGatherOp op, Emitter &e) {
  return e.become<GatherV2Op>(
      {read(op, op.getResult(), e), op.getIndices(), e.integer(op.getBatchDims())});
}

static Outcome gatherNd(ResourceGatherNdOp op, Emitter &e) {
  return e.become<GatherNdOp>({read(op, op.getResult(), e), op.getIndices()});
}

static Outcome shape(VariableShapeOp op, Emitter &e) {
  TensorType contents = getContentsType(op.getInput());
  return contents ? e.become<ShapeOp>(e.make<ReadVariableOp>(contents, op.getInput())) : Outcome();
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
  rules.decompose.anyRank.add<AssignAddVariableOp>(
      updating([](Term variable, TableOp op) { return variable + amountOf(variable, op); }));
  rules.decompose.anyRank.add<AssignSubVariableOp>(
      updating([](Term variable, TableOp op) { return variable - amountOf(variable, op); }));
  rules.decompose.anyRank.add<ResourceApplyGradientDescentOp>(
      updating([](Term variable, TableOp op) {
        return variable - variable.emitter->term(op.getOperand(1)) * op.getOperand(2);
      }));
  rules.decompose.anyRank.add<ResourceScatterNdUpdateOp>(
      updating(scatterNd<TensorScatterUpdateOp>));
  rules.decompose.anyRank.add<ResourceScatterNdAddOp>(updating(scatterNd<TensorScatterAddOp>));
  rules.decompose.anyRank.add<ResourceScatterNdSubOp>(updating(scatterNd<TensorScatterSubOp>));
  rules.decompose.anyRank.add<ResourceScatterNdMaxOp>(updating(scatterNd<TensorScatterMaxOp>));
  rules.decompose.anyRank.add<ResourceScatterNdMinOp>(updating(scatterNd<TensorScatterMinOp>));
  rules.decompose.anyRank.add<ResourceScatterUpdateOp>(
      updating(scatterRows<TensorScatterUpdateOp>));
  rules.decompose.anyRank.add<ResourceScatterAddOp>(updating(scatterRows<TensorScatterAddOp>));
  rules.decompose.anyRank.add<ResourceScatterSubOp>(updating(scatterRows<TensorScatterSubOp>));
  rules.decompose.anyRank.add<ResourceScatterMaxOp>(updating(scatterRows<TensorScatterMaxOp>));
  rules.decompose.anyRank.add<ResourceScatterMinOp>(updating(scatterRows<TensorScatterMinOp>));
  rules.decompose.anyRank.add<ResourceStridedSliceAssignOp>(updating(assignSlice));
  rules.decompose.anyRank.add(gather);
  rules.decompose.anyRank.add(gatherNd);
  rules.decompose.anyRank.add(shape);

  rules.tune.anyRank.add(nameHandle);
  rules.legalize.anyRank.add(handle);
  rules.legalize.anyRank.add<ReadVariableOp>(direct<tfl::ReadVariableOp>);
  rules.legalize.anyRank.add<AssignVariableOp>(direct<tfl::AssignVariableOp>);
  rules.legalize.anyRank.add<RandomUniformOp>(random<tfl::RandomUniformOp>);
  rules.legalize.anyRank.add<RandomStandardNormalOp>(random<tfl::RandomStandardNormalOp>);
  rules.legalize.anyRank.add<MultinomialOp>(direct<tfl::MultinomialOp>);
}

} // namespace skerry::lower
