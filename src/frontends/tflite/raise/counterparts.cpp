// Raises a `tfl` op to the `tf` counterpart that its row names. Only an op that differs from its
// counterpart has a function here.
#include "dialects/tfl/builtin.h"
#include "frontends/tflite/raise/call.h"
#include "reference/evaluate.h"

namespace skerry::raising {

using namespace tfl;

static SmallVector<Value> operandsOf(const Call &call) {
  return llvm::to_vector_of<Value>(call.operands);
}

static Outcome asCounterpart(const Call &call, ValueRange operands, ArrayRef<Attr> attrs = {}) {
  return call.as(Builtin::of(TableOp(call.op))->counterparts.front()(), operands, attrs);
}

static Outcome likeCounterpart(TableOp, const Call &call) {
  return asCounterpart(call, operandsOf(call));
}

/// LiteRT takes any tensor of one element for the scalars from `First` on.
template <size_t First>
static Outcome withScalars(TableOp, const Call &call) {
  SmallVector<Value> operands = operandsOf(call);
  for (Value &operand : llvm::drop_begin(operands, First))
    operand = findShape(operand) == Shape{1} ? call.e.reshape(operand, Ints()) : operand;
  return asCounterpart(call, operands);
}

static Outcome withAxis(TableOp op, const Call &call) {
  SmallVector<Value> operands = operandsOf(call);
  operands.push_back(call.e.integer(op.get<int64_t>("axis")));
  return asCounterpart(call, operands);
}

static Raisings::Function formula(Term (*function)(Term)) {
  return [=](TableOp, const Call &call) { return function(call.operands[0]); };
}

static Outcome stridedSlice(StridedSliceOp op, const Call &call) {
  SmallVector<Value> operands = operandsOf(call);
  if (op.getOffset()) // `end` counts from `begin`
    operands[2] = call.operands[1] + operands[2];
  return asCounterpart(call, operands);
}

static Outcome pad(PadOp, const Call &call) {
  Term input = call.operands[0];
  return call.as(tf::PadV2Op::spec(), {input, call.operands[1], scalarLike(call.zero, input)});
}

static Outcome mirrorPad(MirrorPadOp op, const Call &call) {
  return asCounterpart(call, operandsOf(call), {{"mode", op.get<MirrorPadAttr>("mode").getMode()}});
}

static Outcome localResponse(LocalResponseNormalizationOp op, const Call &call) {
  return asCounterpart(call, operandsOf(call), {{"depth_radius", op.get<int64_t>("radius")}});
}

static Outcome prelu(PreluOp, const Call &call) {
  Term x = call.operands[0];
  return call.e.select(apply<tf::LessOp>(x, 0.0), x * call.operands[1], x);
}

static Outcome variable(VarHandleOp op, const Call &call) {
  DType dtype = DType::F32; // which only its reads and writes tell
  for (Operation *user : op->getUsers())
    if (isa<ReadVariableOp, tf::ReadVariableOp>(user))
      dtype = storedTypeOf(user->getResult(0));
    else if (isa<AssignVariableOp, tf::AssignVariableOp>(user))
      dtype = storedTypeOf(user->getOperand(1));
  Type handle = makeResourceType(UnrankedTensorType::get(toElementType(op.getContext(), dtype)));
  return call.e.makeAll(tf::VarHandleOp::spec(), handle, {}, {}, op);
}

/// No shape rule knows more about a variable than the file does.
static Outcome readVariable(ReadVariableOp op, const Call &call) {
  return call.e.make<tf::ReadVariableOp>(
      makeTensorType(findShape(op.getResult()), getElementTypeOrSelf(call.resultTypes.front())),
      operandsOf(call));
}

void addCounterparts(Raisings &table) {
  table.add<ReluN1To1Op>(formula([](Term x) { return clamp(x, -1, 1); }));
  table.add<Relu0To1Op>(formula([](Term x) { return clamp(x, 0, 1); }));
  table.add<HardSwishOp>(
      formula([](Term x) { return x * (apply<tf::Relu6Op>(x + 3.0) * (1.0 / 6)); }));
  table.add<GeluOp>([](TableOp op, const Call &call) {
    return gelu(call.operands[0], op.get<bool>("approximate"));
  });
  table.add(prelu);
  table.add<QuantizeOp, DequantizeOp>(
      formula([](Term x) { return x.emitter->cast(x, DType::F32); }));
  table.add<FakeQuantOp>([](TableOp, const Call &call) {
    return call.as(tf::FakeQuantWithMinMaxArgsOp::spec(), operandsOf(call));
  });
  table.add<EmbeddingLookupOp>(
      [](TableOp, const Call &call) { return call.e.gather(call.operands[1], call.operands[0]); });
  table.add<GatherOp, ConcatenationOp>(withAxis);
  table.add(stridedSlice);
  table.add(pad);
  table.add(mirrorPad);
  table.add<Padv2Op>(withScalars<2>);
  table.add<OneHotOp, ArgMaxOp, ArgMinOp, CumsumOp, TopkV2Op>(withScalars<1>);
  table.add<SparseToDenseOp>(withScalars<3>);
  table.add<MatrixDiagOp, MatrixSetDiagOp, AssignVariableOp>(likeCounterpart);
  table.add(localResponse);
  table.add(variable);
  table.add(readVariable);
  for (const OpSpec &spec : kOps)
    if (const Builtin *builtin = Builtin::of(spec); builtin && !builtin->counterparts.empty() &&
                                                    !builtin->adaptsCounterparts &&
                                                    !spec.has(OpSpec::Stateful))
      table.add(spec, likeCounterpart);
}

} // namespace skerry::raising
