// The ops of the core.
#include "decompose/core.h"

namespace skerry::decompose {

using namespace tf;

template <typename... Ops>
static ArrayRef<const OpSpec *> specsOf() {
  static const std::array specs = {&Ops::spec()...};
  return specs;
}

ArrayRef<const OpSpec *> getCoreComputations() {
  return specsOf<
      // Elementwise
      AbsOp, NegOp, SignOp, CeilOp, FloorOp, RoundOp, SquareOp, SqrtOp, RsqrtOp, ExpOp, LogOp,
      SinOp, CosOp, TanhOp, SigmoidOp, ReluOp, Relu6Op, LeakyReluOp, EluOp, CastOp, BitcastOp,
      AddV2Op, SubOp, MulOp, DivOp, RealDivOp, FloorDivOp, FloorModOp, PowOp, MaximumOp, MinimumOp,
      SquaredDifferenceOp, Atan2Op,
      // Logic and bits
      EqualOp, NotEqualOp, LessOp, LessEqualOp, GreaterOp, GreaterEqualOp, LogicalNotOp,
      LogicalAndOp, LogicalOrOp, SelectV2Op, InvertOp, BitwiseAndOp, BitwiseOrOp, BitwiseXorOp,
      LeftShiftOp, RightShiftOp,
      // Convolution
      Conv2DOp, Conv3DOp, DepthwiseConv2dNativeOp, Conv2DBackpropInputOp, Conv3DBackpropInputV2Op,
      MaxPoolOp, AvgPoolOp,
      // Image
      ResizeBilinearOp, ResizeNearestNeighborOp, SpaceToDepthOp, DepthToSpaceOp, SpaceToBatchNDOp,
      BatchToSpaceNDOp,
      // Joining
      ConcatV2Op, PackOp, TileOp, PadOp, PadV2Op, MirrorPadOp,
      // Matmul
      MatMulOp, BatchMatMulV2Op,
      // Normalization
      SoftmaxOp, LogSoftmaxOp, LRNOp,
      // Reduction
      SumOp, MeanOp, ProdOp, MaxOp, MinOp, AnyOp, AllOp, CumsumOp,
      // Scatter
      ScatterNdOp, XlaDynamicUpdateSliceOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp,
      UnsortedSegmentMaxOp, UnsortedSegmentMinOp,
      // Search
      ArgMaxOp, ArgMinOp, TopKV2Op, BucketizeOp, WhereOp, UniqueOp, NonMaxSuppressionV5Op,
      // Shape
      ShapeOp, EnsureShapeOp, ReshapeOp, ExpandDimsOp, SqueezeOp, TransposeOp, BroadcastToOp,
      BroadcastArgsOp, FillOp, RangeOp, OneHotOp,
      // Slicing
      SliceOp, StridedSliceOp, SplitOp, SplitVOp, UnpackOp, GatherV2Op, GatherNdOp, ReverseV2Op,
      ReverseSequenceOp,
      // Spectral
      ComplexOp, RealOp, ImagOp, ComplexAbsOp, FFTOp, FFT2DOp, FFT3DOp, IFFTOp, IFFT2DOp, IFFT3DOp,
      RFFTOp, RFFT2DOp, RFFT3DOp, IRFFTOp, IRFFT2DOp, IRFFT3DOp>();
}

/// The core ops that the interpreter runs itself, with no kernel.
static ArrayRef<const OpSpec *> getCoreControlAndEffects() {
  return specsOf<
      // Constants and control flow
      ConstOp, IfRegionOp, CaseRegionOp, WhileRegionOp, YieldOp,
      // Variables
      VarHandleOp, ReadVariableOp, AssignVariableOp,
      // Tables
      HashTableV2Op, InitializeTableV2Op, LookupTableImportV2Op, LookupTableFindV2Op,
      LookupTableSizeV2Op,
      // Random numbers
      RandomUniformOp, RandomStandardNormalOp, MultinomialOp,
      // Checks and logs
      AssertOp, CheckNumericsOp, PrintOp, PrintV2Op>();
}

bool isCore(const OpSpec &spec) {
  return llvm::is_contained(getCoreComputations(), &spec) ||
         llvm::is_contained(getCoreControlAndEffects(), &spec);
}

} // namespace skerry::decompose
