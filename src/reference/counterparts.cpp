// Evaluates a `tfl` op by the shape rule and the kernel of the `tf` counterpart that its row names.
// Only an op that differs from its counterpart has a function here.
#include "dialects/tfl/builtin.h"
#include "kernels/elementwise.h"
#include "kernels/slicing.h"
#include "reference/builtins.h"
#include "reference/suppression.h"

namespace skerry::reference {

using namespace tfl;
using kernels::Unary;

static Computed runCounterpart(const BuiltinCall &call, ArrayRef<Tensor> operands,
                               ArrayRef<NamedAttribute> attrs = {}) {
  return call.as(Builtin::of(call.op)->counterparts.front()(), operands, attrs);
}

static Computed likeCounterpart(TableOp, const BuiltinCall &call) {
  return runCounterpart(call, call.operands);
}

/// LiteRT takes any tensor of one element for the scalars from `First` on.
template <size_t First>
static Computed withScalars(TableOp, const BuiltinCall &call) {
  Tensors operands(call.operands);
  for (Tensor &operand : llvm::drop_begin(operands, First))
    operand = operand.count() == 1 ? operand.reshaped({}) : operand;
  return runCounterpart(call, operands);
}

/// The attribute `axis` is the counterpart's last operand.
static Computed withAxis(TableOp op, const BuiltinCall &call) {
  Tensors operands(call.operands);
  operands.push_back(Tensor::scalar(op.get<int64_t>("axis")));
  return runCounterpart(call, operands);
}

static Builtins::Function clamping(kernels::Bounds bounds) {
  return [=](TableOp, const BuiltinCall &call) { return kernels::clamp(call.operands[0], bounds); };
}

static Computed hardSwish(HardSwishOp, const BuiltinCall &call) {
  return kernels::apply(Unary::HardSwish, call.operands[0]);
}

static Computed gelu(GeluOp op, const BuiltinCall &call) {
  return kernels::apply(op.getApproximate() ? Unary::GeluByTanh : Unary::Gelu, call.operands[0]);
}

/// Unlike TensorFlow's, this one saturates.
static Computed cast(tfl::CastOp, const BuiltinCall &call) {
  if (kFloats.contains(call.operands[0].dtype()) && kIntegers.contains(call.dtype()))
    return kernels::castSaturating(call.operands[0], call.dtype());
  return runCounterpart(call, call.operands);
}

/// Integers go through doubles, so a negative exponent is no error.
static Computed pow(PowOp, const BuiltinCall &call) {
  if (!kIntegers.contains(call.dtype()))
    return runCounterpart(call, call.operands);
  return runCounterpart(call, {kernels::cast(call.operands[0], DType::F64),
                               kernels::cast(call.operands[1], DType::F64)})
      .then([&](const Tensor &power) { return kernels::cast(power, call.dtype()); });
}

static Computed stridedSlice(StridedSliceOp op, const BuiltinCall &call) {
  Tensors operands(call.operands);
  if (op.getOffset() && operands[1].shape() == operands[2].shape()) // `end` counts from `begin`
    operands[2] =
        kernels::apply(kernels::Binary::Add, operands[1], operands[2]).value_or(operands[2]);
  return runCounterpart(call, operands);
}

static Computed mirrorPad(MirrorPadOp op, const BuiltinCall &call) {
  auto mode = StringAttr::get(op.getContext(), op.get<MirrorPadAttr>("mode").getMode());
  return runCounterpart(call, call.operands, NamedAttribute("mode", mode));
}

static Computed localResponse(LocalResponseNormalizationOp op, const BuiltinCall &call) {
  return runCounterpart(call, call.operands, NamedAttribute("depth_radius", op->getAttr("radius")));
}

static Computed fakeQuant(FakeQuantOp, const BuiltinCall &call) {
  return call.as(tf::FakeQuantWithMinMaxArgsOp::spec(), call.operands);
}

static Computed embeddingLookup(EmbeddingLookupOp, const BuiltinCall &call) {
  return call.as(tf::GatherOp::spec(), {call.operands[1], call.operands[0]});
}

/// An overlap that equals the threshold is too much here, even in the soft kind.
static Computed suppression(TableOp, const BuiltinCall &call) {
  if (call.isFolding)
    return {};
  if (llvm::any_of(call.operands.drop_front(2),
                   [](const Tensor &scalar) { return scalar.count() != 1; }))
    return shapesDoNotFit();
  kernels::Suppression rule = readSuppression(call.operands);
  rule.overlapLimit = std::nextafter(rule.overlapLimit, -INFINITY);
  return suppress(call, rule, /*pads=*/true);
}

static Computed setDiagonal(const Tensor &matrices, const Tensor &diagonal) {
  Shape expected(matrices.shape().drop_back());
  if (expected.empty())
    return shapesDoNotFit();
  int64_t rows = expected.back(), columns = matrices.shape().back(),
          length = std::min(rows, columns);
  expected.back() = length;
  if (diagonal.shape() != ArrayRef(expected) || diagonal.dtype() != matrices.dtype())
    return shapesDoNotFit();
  Ints places = axesBetween(0, diagonal.count());
  for (int64_t &place : places)
    place = place / length * rows * columns + place % length * (columns + 1);
  return kernels::replaceRows(asMatrix(matrices, matrices.rank()), places, diagonal)
      .reshaped(matrices.shape());
}

static Computed matrixDiag(MatrixDiagOp, const BuiltinCall &call) {
  Shape shape(call.operands[0].shape());
  shape.push_back(shape.empty() ? 0 : shape.back());
  return call.isFolding ? Computed()
                        : setDiagonal(Tensor::zeros(call.dtype(), shape), call.operands[0]);
}

static Computed matrixSetDiag(MatrixSetDiagOp, const BuiltinCall &call) {
  return call.operands[0].rank() < 2 ? shapesDoNotFit()
                                     : setDiagonal(call.operands[0], call.operands[1]);
}

using KernelTable = OpFunctions<Computed, const BuiltinCall>;

static KernelTable makeOwnKernels() {
  KernelTable table;
  table.add<ReluN1To1Op>(clamping({-1, 1}));
  table.add<Relu0To1Op>(clamping({0, 1}));
  table.add(hardSwish);
  table.add(gelu);
  table.add(cast);
  table.add(pow);
  table.add(fakeQuant);
  table.add<GatherOp, ConcatenationOp>(withAxis);
  table.add(stridedSlice);
  table.add(mirrorPad);
  table.add<Padv2Op>(withScalars<2>);
  table.add<OneHotOp>(withScalars<1>);
  table.add<SparseToDenseOp>(withScalars<3>);
  table.add(embeddingLookup);
  table.add(matrixDiag);
  table.add(matrixSetDiag);
  table.add(localResponse);
  table.add<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(suppression);
  return table;
}

/// Empty for an op that another file evaluates, or the interpreter.
static Builtins::Function chooseKernel(const OpSpec &spec, const Builtin &builtin,
                                       const KernelTable &ownKernels) {
  if (auto own = ownKernels.find(&spec); !own.empty())
    return own.front();
  if (builtin.counterparts.empty() || builtin.adaptsCounterparts || spec.has(OpSpec::Stateful))
    return nullptr;
  return likeCounterpart;
}

void addCounterparts(Builtins &table) {
  KernelTable ownKernels = makeOwnKernels();
  for (const OpSpec &spec : tfl::kOps) {
    const Builtin *builtin = Builtin::of(spec);
    Builtins::Function kernel = builtin ? chooseKernel(spec, *builtin, ownKernels) : nullptr;
    if (!kernel)
      continue;
    if (spec.findAttr("fused_activation_function"))
      kernel = activated(kernel);
    if (builtin->movesData)
      table.moving.add(spec, kernel);
    else
      table.add(spec, kernel);
  }
}

} // namespace skerry::reference
