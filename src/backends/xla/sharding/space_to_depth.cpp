// Applies space-to-depth to the input of a cluster's first convolution. An image has too few
// channels to fill a TPU's matrix unit. A convolution with a stride of n equals one with a stride
// of 1 over blocks of n by n pixels.
#include "backends/xla/devices/placement.h"
#include "backends/xla/passes.h"
#include "backends/xla/runtime/constants.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/match.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUSPACETODEPTH
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// With more channels, the TPU's lanes are in use already.
constexpr int64_t kMaxChannels = 4;

/// One spatial axis of a convolution, counted in blocks.
struct Axis {
  int64_t before, after; // padding
  int64_t taps;
  int64_t shift; // the zeros in front of the filter, for padding that is no whole block
};

/// The ops from an argument of a cluster to its first convolution and that convolution's gradient.
struct Stem {
  BlockArgument image;
  Operation *cast = nullptr, *pad = nullptr;
  SmallVector<Operation *> convolutions;
  int64_t block = 0;
  Shape filter;
  Axis rows, columns;
};

bool isStaticImage(Value value) { return hasRank(value, 4) && hasStaticShape(value); }

/// The filter of a convolution, or the gradient that is shaped like one.
Value filterOf(Operation *op) { return isa<Conv2DOp>(op) ? op->getOperand(1) : op->getResult(0); }

/// Adds the owner of `use` to `stem`, if it is a plain strided convolution like the others.
bool addConvolution(Stem &stem, OpOperand &use) {
  if (!isa<Conv2DOp, Conv2DBackpropFilterOp>(use.getOwner()) || use.getOperandNumber() != 0)
    return false;
  TableOp op(use.getOwner());
  auto strides = op.get<Ints>("strides");
  if (strides.size() != 4 || !isStaticImage(filterOf(op)))
    return false;
  if (stem.convolutions.empty()) {
    stem.block = strides[1];
    stem.filter = Shape(shapeOf(filterOf(op)));
  }
  stem.convolutions.push_back(op);
  return stem.block > 1 && strides == Ints{1, stem.block, stem.block, 1} &&
         shapeOf(filterOf(op)) == ArrayRef(stem.filter) &&
         stem.filter[2] == shapeOf(stem.image)[3] && op.get<Ints>("dilations") == Ints(4, 1) &&
         op.get<StringRef>("padding") == "VALID" && op.get<StringRef>("data_format") == "NHWC";
}

std::optional<Axis> inBlocks(int64_t size, int64_t before, int64_t after, int64_t taps,
                             int64_t block) {
  Axis axis{.before = llvm::divideCeilSigned(before, block)};
  axis.shift = axis.before * block - before;
  axis.taps = llvm::divideCeilSigned(axis.shift + taps, block);
  int64_t outputs = (before + size + after - taps) / block + 1;
  axis.after = outputs + axis.taps - 1 - axis.before - size / block;
  return size % block == 0 && axis.after >= 0 ? std::optional(axis) : std::nullopt;
}

std::optional<Stem> findStem(BlockArgument image) {
  if (!isStaticImage(image) || shapeOf(image)[3] > kMaxChannels)
    return std::nullopt;
  Stem stem{image};
  Value value = image;
  if (value.hasOneUse() && isa<CastOp>(*value.user_begin())) {
    stem.cast = *value.user_begin();
    value = stem.cast->getResult(0);
  }
  if (!value.hasOneUse() || !isa<PadOp>(*value.user_begin()))
    return std::nullopt;
  stem.pad = *value.user_begin();
  Ints pads = findInts(stem.pad->getOperand(1)).value_or(Ints());
  if (pads.size() != 8 || pads[0] || pads[1] || pads[6] || pads[7] || stem.pad->use_empty() ||
      !llvm::all_of(stem.pad->getUses(), [&](OpOperand &use) { return addConvolution(stem, use); }))
    return std::nullopt;
  std::optional<Axis> rows =
      inBlocks(shapeOf(image)[1], pads[2], pads[3], stem.filter[0], stem.block);
  std::optional<Axis> columns =
      inBlocks(shapeOf(image)[2], pads[4], pads[5], stem.filter[1], stem.block);
  if (!rows || !columns)
    return std::nullopt;
  stem.rows = *rows;
  stem.columns = *columns;
  return stem;
}

Type withShape(Value value, ArrayRef<int64_t> shape) {
  return cast<TensorType>(value.getType()).clone(shape);
}

/// Converts filters between their own shape and that for blocks.
class FilterLayout {
public:
  FilterLayout(const Stem &stem, OpBuilder &builder, Location location)
      : stem(stem), builder(builder), location(location), block(stem.block), rows(stem.rows.taps),
        columns(stem.columns.taps), in(stem.filter[2]), out(stem.filter[3]) {}

  Shape inBlocks() const { return {rows, columns, block * block * in, out}; }

  Value toBlocks(Value filter) {
    Value amounts = createInts<int32_t>(
        builder, location, {4, 2},
        {stem.rows.shift, rows * block - stem.rows.shift - stem.filter[0], stem.columns.shift,
         columns * block - stem.columns.shift - stem.filter[1], 0, 0, 0, 0});
    Value whole = create<PadOp>(builder, location, withShape(filter, padded()), {filter, amounts})
                      .getResult();
    return regroup(whole, {rows, block, columns, block, in, out}, inBlocks());
  }

  Value fromBlocks(Value filter) {
    Value whole = regroup(filter, {rows, columns, block, block, in, out}, padded());
    Value size = createInts<int64_t>(builder, location, 4, stem.filter);
    Value begin =
        createInts<int64_t>(builder, location, 4, {stem.rows.shift, stem.columns.shift, 0, 0});
    return create<SliceOp>(builder, location, withShape(filter, stem.filter), {whole, begin, size})
        .getResult();
  }

private:
  Shape padded() const { return {rows * block, columns * block, in, out}; }

  Value reshape(Value value, ArrayRef<int64_t> shape) {
    Value sizes = createInts<int64_t>(builder, location, std::ssize(shape), shape);
    return create<ReshapeOp>(builder, location, withShape(value, shape), {value, sizes})
        .getResult();
  }

  /// Swaps the second and third axis of `value` in the shape `split`.
  Value regroup(Value value, ArrayRef<int64_t> split, ArrayRef<int64_t> result) {
    Ints order = {0, 2, 1, 3, 4, 5};
    SmallVector<Value> operands = {reshape(value, split),
                                   createInts<int32_t>(builder, location, 6, order)};
    return reshape(
        create<TransposeOp>(builder, location, withShape(value, permuted(split, order)), operands)
            .getResult(),
        result);
  }

  const Stem &stem;
  OpBuilder &builder;
  Location location;
  int64_t block, rows, columns, in, out;
};

void convertConvolution(Operation *op, const Stem &stem) {
  OpBuilder builder(op);
  FilterLayout layout(stem, builder, op->getLoc());
  op->setAttr("strides", builder.getI64ArrayAttr({1, 1, 1, 1}));
  if (isa<Conv2DOp>(op))
    return op->setOperand(1, layout.toBlocks(filterOf(op)));
  op->setOperand(1, createInts<int32_t>(builder, op->getLoc(), 4, layout.inBlocks()));
  Operation *gradient = builder.clone(*op);
  filterOf(gradient).setType(withShape(filterOf(op), layout.inBlocks()));
  filterOf(op).replaceAllUsesWith(layout.fromBlocks(filterOf(gradient)));
  op->erase();
}

void convertStem(Stem stem) {
  Shape shape(shapeOf(stem.image));
  shape = {shape[0], shape[1] / stem.block, shape[2] / stem.block,
           shape[3] * stem.block * stem.block};
  stem.image.setType(withShape(stem.image, shape));
  if (stem.cast)
    stem.cast->getResult(0).setType(withShape(stem.cast->getResult(0), shape));
  OpBuilder builder(stem.pad);
  stem.pad->setOperand(1, createInts<int32_t>(builder, stem.pad->getLoc(), {4, 2},
                                              {0, 0, stem.rows.before, stem.rows.after,
                                               stem.columns.before, stem.columns.after, 0, 0}));
  shape[1] += stem.rows.before + stem.rows.after;
  shape[2] += stem.columns.before + stem.columns.after;
  stem.pad->getResult(0).setType(withShape(stem.pad->getResult(0), shape));
  for (Operation *op : stem.convolutions)
    convertConvolution(op, stem);
}

/// Rearranges what the hosts give for `operand` into `type`.
void convertOnHost(OpOperand &operand, Type type, int64_t block) {
  MutableArrayRef<OpOperand> sources = operand;
  if (ReplicateOp replicate = findReplicateOf(operand.get());
      replicate && operand.get().hasOneUse()) {
    sources = replicate.getOperandsFor(cast<BlockArgument>(operand.get()));
    operand.get().setType(type);
  }
  for (OpOperand &source : sources) {
    OpBuilder builder(type.getContext());
    builder.setInsertionPointAfterValue(source.get());
    source.set(create<SpaceToDepthOp>(builder, source.get().getLoc(), type, source.get(),
                                      {{"block_size", builder.getI64IntegerAttr(block)},
                                       {"data_format", builder.getStringAttr("NHWC")}})
                   .getResult());
  }
}

struct TpuSpaceToDepth : impl::TpuSpaceToDepthBase<TpuSpaceToDepth> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, getOperation());
    getOperation().walk([&](ClusterFuncOp cluster) {
      auto function = symbols.lookupSymbolIn<FuncOp>(getOperation(), cluster.getFuncAttr());
      if (function.isExternal() || users.getUsers(function).size() != 1 ||
          llvm::expectedToOptional(countCores(cluster)) != 1)
        return;
      for (auto [operand, argument] : llvm::zip(cluster->getOpOperands(), function.getArguments()))
        if (std::optional<Stem> stem = findStem(argument)) {
          convertStem(*stem);
          convertOnHost(operand, argument.getType(), stem->block);
        }
      function.setType(FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                                         function.getResultTypes()));
    });
  }
};

} // namespace

} // namespace skerry::xla
