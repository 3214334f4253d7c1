// Ops that bring data into a graph: decoders, parsers, queues, and ops on strings. None of them has
// a builtin form, and their shapes are those of the inputs that take their place.
#include "dialects/tf_type/types.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Dim sizeIfPositive(int64_t size) { return size > 0 ? Dim(size) : Dim(); }

static Inferred image(TableOp op, Operands &) {
  if (op.get<bool>("expand_animations"))
    return {}; // a GIF has one more axis
  return Dims{Dim(), Dim(), sizeIfPositive(op.get<int64_t>("channels"))};
}

static Inferred animation(DecodeGifOp, Operands &) { return Dims{Dim(), Dim(), Dim(), 3}; }

static Inferred wave(DecodeWavOp op, Operands &) {
  return ResultShapes{
      Dims{sizeIfPositive(op.getDesiredSamples()), sizeIfPositive(op.getDesiredChannels())},
      Dims()};
}

static Inferred spectrogram(AudioSpectrogramOp op, Operands &in) {
  const Dims &audio = in.shape(op.getInput());
  int64_t window = op.getWindowSize(), stride = op.getStride();
  if (audio.size() != 2 || window < 2 || window > INT32_MAX || stride < 1)
    return mismatch();
  Dim frames;
  if (audio[0].isStatic())
    frames = audio[0].value() < window ? 0 : 1 + (audio[0].value() - window) / stride;
  return Dims{audio[1], frames, static_cast<int64_t>(llvm::PowerOf2Ceil(window)) / 2 + 1};
}

static Inferred cepstrum(MfccOp op, Operands &in) {
  const Dims &spectrum = in.shape(op.getSpectrogram());
  if (spectrum.size() != 3)
    return mismatch();
  return Dims{spectrum[0], spectrum[1], op.getDctCoefficientCount()};
}

/// Each string becomes a row of numbers.
static Inferred rawBytes(TableOp op, Operands &in) {
  return join({in.shape(op.getOperand(0)), Dim()});
}

static Inferred likeStrings(TableOp op, Operands &in) { return in[op.getOperand(0)].shape; }

/// Each shape in the list `stated`, after the axes of `batch`.
static ResultShapes withBatch(ArrayRef<Dim> batch, ArrayAttr stated) {
  ResultShapes shapes;
  for (Attribute item : stated ? stated.getValue() : ArrayRef<Attribute>()) {
    auto attr = dyn_cast<tf_type::ShapeAttr>(item);
    std::optional<Shape> shape = attr ? attr.getShape() : std::nullopt;
    shapes.push_back(shape ? std::optional(join({batch, toDims(*shape)})) : std::nullopt);
  }
  return shapes;
}

/// The results are the indices, values and shapes of the sparse features, then the dense features,
/// and then the vectors that make up the ragged ones.
static Inferred examples(TableOp op, Operands &in) {
  std::optional<Dims> batch = in[op.getOperand(0)].shape;
  if (isa<ParseSingleExampleOp>(op.getOperation()))
    batch = Dims();
  else if (!batch && isa<ParseExampleOp>(op.getOperation()))
    batch = unknownDims(1);
  ResultShapes dense = withBatch(batch.value_or(Dims()), op.get<ArrayAttr>("dense_shapes"));
  if (!batch || dense.size() != op.getResultGroup(3).size())
    return {};
  Dim sparseRank = std::ssize(*batch) + 1;
  ResultShapes shapes(op.getResultGroup(0).size(), Dims{Dim(), sparseRank});
  shapes.append(op.getResultGroup(1).size(), unknownDims(1));
  shapes.append(op.getResultGroup(2).size(), Dims{sparseRank});
  shapes.append(dense);
  shapes.resize(op->getNumResults(), unknownDims(1));
  return shapes;
}

static Inferred dequeue(TableOp op, Operands &in) {
  Dims batch;
  if (isa<QueueDequeueManyV2Op>(op.getOperation()))
    batch = {in.integer(op.getOperand(1)).value_or(kDynamicDim)};
  else if (isa<QueueDequeueUpToV2Op>(op.getOperation()))
    batch = {Dim()};
  Operation *queue = op.getOperand(0).getDefiningOp();
  ResultShapes shapes =
      withBatch(batch, queue ? queue->getAttrOfType<ArrayAttr>("shapes") : nullptr);
  return shapes.size() == op->getNumResults() ? shapes : ResultShapes();
}

void addDecodingRules(Rules &rules) {
  rules.anyRank.add<DecodeJpegOp, DecodeAndCropJpegOp, DecodePngOp, DecodeBmpOp, DecodeImageOp>(
      image);
  rules.anyRank.add(animation);
  rules.anyRank.add(wave);
  rules.add(spectrogram);
  rules.add(cepstrum);
  rules.add<DecodeRawOp, DecodePaddedRawOp>(rawBytes);
  rules.anyRank.add<DecodeCSVOp, DecodeBase64Op, AsStringOp, StringToNumberOp, StringToHashBucketOp,
                    StringToHashBucketFastOp, StringToHashBucketStrongOp, StringLengthOp,
                    StringLowerOp, StringUpperOp, StringStripOp, RegexReplaceOp,
                    StaticRegexReplaceOp, RegexFullMatchOp, StaticRegexFullMatchOp>(likeStrings);
  rules.anyRank.add<ParseExampleOp, ParseExampleV2Op, ParseSingleExampleOp>(examples);
  rules.anyRank.add<QueueDequeueV2Op, QueueDequeueManyV2Op, QueueDequeueUpToV2Op>(dequeue);
}

} // namespace skerry::shapes
