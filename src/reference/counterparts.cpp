// The `tfl` ops that a `tf` op can stand for, with its shape rule and its kernel.
#include "kernels/elementwise.h"
#include "kernels/slicing.h"
#include "reference/builtins.h"
#include "reference/suppression.h"

namespace skerry::reference {

using namespace tfl;
using kernels::Unary;

template <typename Op>
static Computed sameAs(TableOp, const BuiltinCall &call) {
  return call.as(Op::spec(), call.operands);
}

/// The same, where LiteRT takes any tensor of one element for the scalars from `First` on.
template <typename Op, size_t First>
static Computed withScalars(TableOp, const BuiltinCall &call) {
  Tensors operands(call.operands);
  for (Tensor &operand : llvm::drop_begin(operands, First))
    operand = operand.count() == 1 ? operand.reshaped({}) : operand;
  return call.as(Op::spec(), operands);
}

/// The same, where the attribute `axis` is the last operand.
template <typename Op>
static Computed withAxis(TableOp op, const BuiltinCall &call) {
  Tensors operands(call.operands);
  operands.push_back(Tensor::scalar(op.get<int64_t>("axis")));
  return call.as(Op::spec(), operands);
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
  return call.as(tf::CastOp::spec(), call.operands);
}

/// Integers go through doubles, so a negative exponent is no error.
static Computed pow(PowOp, const BuiltinCall &call) {
  if (!kIntegers.contains(call.dtype()))
    return call.as(tf::PowOp::spec(), call.operands);
  return call
      .as(tf::PowOp::spec(), {kernels::cast(call.operands[0], DType::F64),
                              kernels::cast(call.operands[1], DType::F64)})
      .then([&](const Tensor &power) { return kernels::cast(power, call.dtype()); });
}

static Computed stridedSlice(StridedSliceOp op, const BuiltinCall &call) {
  Tensors operands(call.operands);
  if (op.getOffset() && operands[1].shape() == operands[2].shape()) // `end` counts from `begin`
    operands[2] =
        kernels::apply(kernels::Binary::Add, operands[1], operands[2]).value_or(operands[2]);
  return call.as(tf::StridedSliceOp::spec(), operands);
}

static Computed mirrorPad(MirrorPadOp op, const BuiltinCall &call) {
  auto mode = StringAttr::get(op.getContext(), op.get<MirrorPadAttr>("mode").getMode());
  return call.as(tf::MirrorPadOp::spec(), call.operands, NamedAttribute("mode", mode));
}

static Computed localResponse(LocalResponseNormalizationOp op, const BuiltinCall &call) {
  return call.as(tf::LRNOp::spec(), call.operands,
                 NamedAttribute("depth_radius", op->getAttr("radius")));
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

static void addElementwise(Builtins &table) {
  table.add<AbsOp>(sameAs<tf::AbsOp>);
  table.add<NegOp>(sameAs<tf::NegOp>);
  table.add<SignOp>(sameAs<tf::SignOp>);
  table.add<CeilOp>(sameAs<tf::CeilOp>);
  table.add<FloorOp>(sameAs<tf::FloorOp>);
  table.add<RoundOp>(sameAs<tf::RoundOp>);
  table.add<SquareOp>(sameAs<tf::SquareOp>);
  table.add<SqrtOp>(sameAs<tf::SqrtOp>);
  table.add<RsqrtOp>(sameAs<tf::RsqrtOp>);
  table.add<ExpOp>(sameAs<tf::ExpOp>);
  table.add<LogOp>(sameAs<tf::LogOp>);
  table.add<SinOp>(sameAs<tf::SinOp>);
  table.add<CosOp>(sameAs<tf::CosOp>);
  table.add<LogicalNotOp>(sameAs<tf::LogicalNotOp>);
  table.add<ReluOp>(sameAs<tf::ReluOp>);
  table.add<Relu6Op>(sameAs<tf::Relu6Op>);
  table.add<EluOp>(sameAs<tf::EluOp>);
  table.add<TanhOp>(sameAs<tf::TanhOp>);
  table.add<LeakyReluOp>(sameAs<tf::LeakyReluOp>);
  table.add<LogisticOp>(sameAs<tf::SigmoidOp>);
  table.add<RealOp>(sameAs<tf::RealOp>);
  table.add<ImagOp>(sameAs<tf::ImagOp>);
  table.add<ComplexAbsOp>(sameAs<tf::ComplexAbsOp>);
  table.add<BucketizeOp>(sameAs<tf::BucketizeOp>);
  table.add<ZerosLikeOp>(sameAs<tf::ZerosLikeOp>);
  table.add<FakeQuantOp>(sameAs<tf::FakeQuantWithMinMaxArgsOp>);
  table.add<ReluN1To1Op>(clamping({-1, 1}));
  table.add<Relu0To1Op>(clamping({0, 1}));
  table.add(hardSwish);
  table.add(gelu);
  table.add(cast);

  table.add<AddOp>(activated(sameAs<tf::AddV2Op>));
  table.add<SubOp>(activated(sameAs<tf::SubOp>));
  table.add<MulOp>(activated(sameAs<tf::MulOp>));
  table.add<DivOp>(activated(sameAs<tf::DivOp>));
  table.add<FloorDivOp>(sameAs<tf::FloorDivOp>);
  table.add<FloorModOp>(sameAs<tf::FloorModOp>);
  table.add<SquaredDifferenceOp>(sameAs<tf::SquaredDifferenceOp>);
  table.add<MaximumOp>(sameAs<tf::MaximumOp>);
  table.add<MinimumOp>(sameAs<tf::MinimumOp>);
  table.add<Atan2Op>(sameAs<tf::Atan2Op>);
  table.add<AddNOp>(sameAs<tf::AddNOp>);
  table.add<BitwiseXorOp>(sameAs<tf::BitwiseXorOp>);
  table.add<RightShiftOp>(sameAs<tf::RightShiftOp>);
  table.add<LogicalAndOp>(sameAs<tf::LogicalAndOp>);
  table.add<LogicalOrOp>(sameAs<tf::LogicalOrOp>);
  table.add<EqualOp>(sameAs<tf::EqualOp>);
  table.add<NotEqualOp>(sameAs<tf::NotEqualOp>);
  table.add<LessOp>(sameAs<tf::LessOp>);
  table.add<LessEqualOp>(sameAs<tf::LessEqualOp>);
  table.add<GreaterOp>(sameAs<tf::GreaterOp>);
  table.add<GreaterEqualOp>(sameAs<tf::GreaterEqualOp>);
  table.add<SelectOp>(sameAs<tf::SelectOp>);
  table.add<SelectV2Op>(sameAs<tf::SelectV2Op>);
  table.add(pow);
}

static void addMoves(Builtins &table) {
  table.moving.add<ShapeOp>(sameAs<tf::ShapeOp>);
  table.moving.add<RankOp>(sameAs<tf::RankOp>);
  table.moving.add<ReshapeOp>(sameAs<tf::ReshapeOp>);
  table.moving.add<ExpandDimsOp>(sameAs<tf::ExpandDimsOp>);
  table.moving.add<SqueezeOp>(sameAs<tf::SqueezeOp>);
  table.moving.add<TransposeOp>(sameAs<tf::TransposeOp>);
  table.moving.add<BroadcastToOp>(sameAs<tf::BroadcastToOp>);
  table.moving.add<BitcastOp>(sameAs<tf::BitcastOp>);
  table.moving.add<SliceOp>(sameAs<tf::SliceOp>);
  table.moving.add<SplitOp>(sameAs<tf::SplitOp>);
  table.moving.add<SplitVOp>(sameAs<tf::SplitVOp>);
  table.moving.add<UnpackOp>(sameAs<tf::UnpackOp>);
  table.moving.add<PackOp>(sameAs<tf::PackOp>);
  table.moving.add<TileOp>(sameAs<tf::TileOp>);
  table.moving.add<GatherNdOp>(sameAs<tf::GatherNdOp>);
  table.moving.add<ReverseV2Op>(sameAs<tf::ReverseV2Op>);
  table.moving.add<ReverseSequenceOp>(sameAs<tf::ReverseSequenceOp>);
  table.moving.add<SpaceToDepthOp>(sameAs<tf::SpaceToDepthOp>);
  table.moving.add<DepthToSpaceOp>(sameAs<tf::DepthToSpaceOp>);
  table.moving.add<BatchToSpaceNdOp>(sameAs<tf::BatchToSpaceNDOp>);
  table.moving.add<ResizeNearestNeighborOp>(sameAs<tf::ResizeNearestNeighborOp>);
  table.moving.add<DynamicUpdateSliceOp>(sameAs<tf::XlaDynamicUpdateSliceOp>);
  table.moving.add<GatherOp>(withAxis<tf::GatherV2Op>);
  table.moving.add(stridedSlice);
  table.moving.add(mirrorPad);

  // These may rescale, or add zeros that are not stored as 0.
  table.add<PadOp>(sameAs<tf::PadOp>);
  table.add<SpaceToBatchNdOp>(sameAs<tf::SpaceToBatchNDOp>);
  table.add<FillOp>(sameAs<tf::FillOp>);
  table.add<ScatterNdOp>(sameAs<tf::ScatterNdOp>);
  table.add<Padv2Op>(withScalars<tf::PadV2Op, 2>);
  table.add<OneHotOp>(withScalars<tf::OneHotOp, 1>);
  table.add<SparseToDenseOp>(withScalars<tf::SparseToDenseOp, 3>);
  table.add<ConcatenationOp>(activated(withAxis<tf::ConcatV2Op>));
  table.add(embeddingLookup);
  table.add(matrixDiag);
  table.add(matrixSetDiag);
}

void addCounterparts(Builtins &table) {
  addElementwise(table);
  addMoves(table);
  table.add<SumOp>(sameAs<tf::SumOp>);
  table.add<MeanOp>(sameAs<tf::MeanOp>);
  table.add<ReduceProdOp>(sameAs<tf::ProdOp>);
  table.add<ReduceMaxOp>(sameAs<tf::MaxOp>);
  table.add<ReduceMinOp>(sameAs<tf::MinOp>);
  table.add<ReduceAnyOp>(sameAs<tf::AnyOp>);
  table.add<ReduceAllOp>(sameAs<tf::AllOp>);
  table.add<ArgMaxOp>(sameAs<tf::ArgMaxOp>);
  table.add<ArgMinOp>(sameAs<tf::ArgMinOp>);
  table.add<CumsumOp>(sameAs<tf::CumsumOp>);
  table.add<TopkV2Op>(sameAs<tf::TopKV2Op>);
  table.add<WhereOp>(sameAs<tf::WhereOp>);
  table.add<UniqueOp>(sameAs<tf::UniqueOp>);
  table.add<SegmentSumOp>(sameAs<tf::SegmentSumOp>);
  table.add<UnsortedSegmentSumOp>(sameAs<tf::UnsortedSegmentSumOp>);
  table.add<UnsortedSegmentProdOp>(sameAs<tf::UnsortedSegmentProdOp>);
  table.add<UnsortedSegmentMaxOp>(sameAs<tf::UnsortedSegmentMaxOp>);
  table.add<UnsortedSegmentMinOp>(sameAs<tf::UnsortedSegmentMinOp>);
  table.add<RangeOp>(sameAs<tf::RangeOp>);
  table.add<BroadcastArgsOp>(sameAs<tf::BroadcastArgsOp>);
  table.add<BatchMatmulOp>(sameAs<tf::BatchMatMulV3Op>);
  table.add<LogSoftmaxOp>(sameAs<tf::LogSoftmaxOp>);
  table.add<ResizeBilinearOp>(sameAs<tf::ResizeBilinearOp>);
  table.add<Rfft2DOp>(sameAs<tf::RFFT2DOp>);
  table.add(localResponse);
  table.add<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(suppression);
}

} // namespace skerry::reference
