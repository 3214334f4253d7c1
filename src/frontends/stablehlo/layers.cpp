// Matrix products, convolutions, normalizations and Fourier transforms.
#include "frontends/stablehlo/lowering.h"

namespace skerry::stablehlo {

namespace {

Expected<Term> multiply(TableOp op, std::array<Ints, 2> batching, std::array<Ints, 2> contracting,
                        Emitter &e) {
  constexpr StringRef kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (batching[0].size() != batching[1].size() || contracting[0].size() != contracting[1].size() ||
      std::cmp_greater(rankOf(op.getOperand(0)) + rankOf(op.getOperand(1)), kLetters.size()))
    return mismatch();
  size_t next = batching[0].size() + contracting[0].size();
  std::string labels[2], result = kLetters.take_front(batching[0].size()).str();
  DType dtype = dtypeOf(op.getResult());
  SmallVector<Value> operands;
  for (unsigned side : {0, 1}) {
    Ints shared = batching[side];
    shared.append(contracting[side]);
    for (int64_t axis : llvm::seq(rankOf(op.getOperand(side)))) {
      if (llvm::count(shared, axis) > 1)
        return mismatch();
      const int64_t *found = llvm::find(shared, axis);
      labels[side] += found == shared.end() ? kLetters[next++] : kLetters[found - shared.begin()];
      if (found == shared.end())
        result += labels[side].back();
    }
    operands.push_back(e.cast(op.getOperand(side), dtype == DType::Bool ? DType::F32 : dtype));
  }
  std::string equation = labels[0] + "," + labels[1] + "->" + result;
  return e.cast(e.make<tf::EinsumOp>(operands, {{"equation", StringRef(equation)}}), dtype);
}

Outcome lowerDotGeneral(DotGeneralOp op, Emitter &e) {
  int64_t left = rankOf(op.getLhs()), right = rankOf(op.getRhs());
  Ints leftBatch = SKERRY_TRY(readAxes(op, "lhs_batching_dimensions", left));
  Ints rightBatch = SKERRY_TRY(readAxes(op, "rhs_batching_dimensions", right));
  Ints leftInner = SKERRY_TRY(readAxes(op, "lhs_contracting_dimensions", left));
  Ints rightInner = SKERRY_TRY(readAxes(op, "rhs_contracting_dimensions", right));
  return SKERRY_TRY(multiply(op, {leftBatch, rightBatch}, {leftInner, rightInner}, e));
}

Outcome lowerDot(DotOp op, Emitter &e) {
  if (rankOf(op.getLhs()) == 0 || rankOf(op.getRhs()) == 0)
    return mismatch();
  return SKERRY_TRY(multiply(op, {}, {Ints{rankOf(op.getLhs()) - 1}, Ints{0}}, e));
}

/// The axes of one tensor of a convolution, in the order in which `tf` has them.
Expected<Ints> readLayout(TableOp op, Value value, std::initializer_list<StringRef> names) {
  Ints order;
  for (StringRef name : names)
    order.append(SKERRY_TRY(readAxes(op, name, rankOf(value))));
  if (!std::ranges::is_permutation(order, axesBetween(0, rankOf(value))) || order.size() < 2)
    return invalid("dimension_numbers");
  return order;
}

/// A convolution with its channels last, and a filter that is HWIO.
struct Convolution {
  int64_t spatialCount() const { return std::ssize(strides); }
  int64_t windowOf(int64_t axis) const { return (shapeOf(filter)[axis] - 1) * dilations[axis] + 1; }

  /// Each group of the batch becomes a group of the channels.
  void moveBatchGroups(int64_t count) {
    SmallVector<Value> sizes = e.sizes(input), split = sizes;
    split.front() = sizes.front() = apply<tf::FloorDivOp>(e.term(sizes.front()), e.integer(count));
    split.insert(split.begin(), e.integer(count));
    sizes.back() = e.term(sizes.back()) * e.integer(count);
    Ints order = axesBetween(1, rankOf(input) + 1);
    order.insert(order.end() - 1, 0);
    input = e.reshape(e.transpose(e.reshape(input, split), order), sizes);
    groups = count;
  }

  void addUnitAxis() {
    input = e.expandDims(input, 1);
    filter = e.expandDims(filter, 0);
    for (Ints *list : {&strides, &dilations, &spreads})
      list->insert(list->begin(), 1);
    edges.insert(edges.begin(), 2, e.integer(0));
  }

  Term padSpatially(Term value, ArrayRef<Value> spatial) const {
    SmallVector<Value> all(2, e.integer(0));
    llvm::append_range(all, spatial);
    all.append(2, e.integer(0));
    return padEdges(value, all, e.number(0, dtypeOf(value)));
  }

  static Ints withUnitEnds(ArrayRef<int64_t> spatial, int64_t unit = 1) {
    Ints all = {unit};
    llvm::append_range(all, spatial);
    all.push_back(unit);
    return all;
  }

  static bool areOnes(ArrayRef<int64_t> list) {
    return llvm::all_of(list, [](int64_t item) { return item == 1; });
  }

  /// An input that is spread out with zeros is what a transposed convolution takes.
  Term computeTransposed(ArrayRef<int64_t> padding) const {
    Term flipped = e.transpose(e.make<tf::ReverseV2Op>({filter, e.integers({0, 1})}), {0, 1, 3, 2});
    bool isSame = true;
    SmallVector<Value> same = e.sizes(input), whole = same, crops;
    for (int64_t axis : {0, 1}) {
      int64_t window = windowOf(axis), stride = spreads[axis];
      int64_t low = window - 1 - padding[2 * axis], high = window - 1 - padding[2 * axis + 1];
      isSame &= window >= stride && isSamePadding(stride, window, stride, low, high);
      same[axis + 1] = e.term(same[axis + 1]) * e.integer(stride);
      whole[axis + 1] = e.term(same[axis + 1]) + e.integer(window - stride);
      crops.append({e.integer(-low), e.integer(-high)});
    }
    same.back() = whole.back() = e.size(filter, 3);
    Term result = e.make<tf::Conv2DBackpropInputOp>(
        dtypeOf(input), {e.vector(isSame ? same : whole), flipped, input},
        {{"strides", withUnitEnds(spreads)}, {"padding", StringRef(isSame ? "SAME" : "VALID")}});
    return isSame ? result : padSpatially(result, crops);
  }

  Term compute() {
    std::optional<Ints> padding = findInts(e.vector(edges));
    if (!areOnes(spreads)) {
      if (padding && spatialCount() == 2 && groups == 1 && areOnes(strides) && areOnes(dilations))
        return computeTransposed(*padding);
      Ints gaps(llvm::map_range(withUnitEnds(spreads), [](int64_t spread) { return spread - 1; }));
      input = padInterior(input, gaps, e.number(0, dtypeOf(input)));
    }
    bool isSame = padding && !llvm::all_of(*padding, std::logical_not());
    for (int64_t axis = 0; isSame && axis < spatialCount(); ++axis)
      isSame = isSamePadding(shapeOf(input)[axis + 1], windowOf(axis), strides[axis],
                             (*padding)[2 * axis], (*padding)[2 * axis + 1]);
    if (!isSame)
      input = padSpatially(input, edges);
    SmallVector<Attr, 3> attrs = {{"strides", withUnitEnds(strides)},
                                  {"dilations", withUnitEnds(dilations)},
                                  {"padding", StringRef(isSame ? "SAME" : "VALID")}};
    if (spatialCount() == 3)
      return e.make<tf::Conv3DOp>({input, filter}, attrs);
    ArrayRef<int64_t> sizes = shapeOf(filter);
    if (groups == 1 || sizes[2] > 1)
      return e.make<tf::Conv2DOp>({input, filter}, attrs);
    return e.make<tf::DepthwiseConv2dNativeOp>(
        {input, e.reshape(filter, Ints{sizes[0], sizes[1], groups, sizes[3] / groups})}, attrs);
  }

  Emitter &e;
  Term input, filter;
  Ints strides, dilations, spreads; // the last are the input's dilations
  SmallVector<Value> edges;
  int64_t groups = 1;
};

Outcome lowerConvolution(TableOp op, Emitter &e) {
  Value lhs = op.getOperand(0), rhs = op.getOperand(1);
  Ints ofInput = SKERRY_TRY(readLayout(
      op, lhs, {"input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension"}));
  Ints ofFilter =
      SKERRY_TRY(readLayout(op, rhs,
                            {"kernel_spatial_dimensions", "kernel_input_feature_dimension",
                             "kernel_output_feature_dimension"}));
  Ints ofResult = SKERRY_TRY(readLayout(
      op, op.getResult(),
      {"output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension"}));
  int64_t count = rankOf(lhs) - 2;
  if (ofFilter.size() != ofInput.size() || ofResult.size() != ofInput.size())
    return mismatch();
  if (count > 3 || !hasStaticShape(rhs))
    return fail("it has more than three spatial axes, or a filter of dynamic size\nExport it "
                "without that, or fix the sizes of the inputs with --input.");
  DType dtype = dtypeOf(op.getResult());
  Convolution conv{e, e.transpose(e.cast(lhs, dtype), ofInput),
                   e.transpose(e.cast(rhs, dtype), ofFilter)};
  conv.strides = SKERRY_TRY(readList(op, "window_strides", count, 1, 1));
  conv.dilations = SKERRY_TRY(readList(op, "rhs_dilation", count, 1, 1));
  conv.spreads = SKERRY_TRY(readList(op, "lhs_dilation", count, 1, 1));
  Term padding = op->getNumOperands() > 2
                     ? e.term(op.getOperand(2))
                     : e.integers(SKERRY_TRY(readList(op, "padding", 2 * count, INT32_MIN, 0)));
  conv.edges = SKERRY_TRY(splitSizes(padding, 2 * count));
  conv.groups = SKERRY_TRY(readList(op, "feature_group_count", 1, 1)).front();
  if (int64_t batchGroups = SKERRY_TRY(readList(op, "batch_group_count", 1, 1)).front();
      batchGroups > 1)
    conv.moveBatchGroups(batchGroups);
  Ints reversals = SKERRY_TRY(readList(op, "window_reversal", count, 0, 0));
  for (int64_t axis : llvm::seq(count))
    if (reversals[axis])
      conv.filter = e.make<tf::ReverseV2Op>({conv.filter, e.integers(axis)});

  while (conv.spatialCount() < 2)
    conv.addUnitAxis();
  Term result = e.squeeze(conv.compute(), axesBetween(1, 1 + conv.spatialCount() - count));
  return e.transpose(result, inverseOf(ofResult));
}

/// PyTorch also writes its layer and group norms as the form for training.
Outcome lowerBatchNorm(TableOp op, Emitter &e) {
  Term input = e.term(op.getOperand(0));
  int64_t rank = rankOf(input), axis = SKERRY_TRY(readAxis(op, "feature_index", rank));
  Terms features;
  for (Term vector : toTerms(op->getOperands().drop_front(), e)) {
    if (rankOf(vector) != 1 || dtypeOf(vector) != dtypeOf(input) || !isFloat(input))
      return mismatch();
    Ints column(rank - axis, 1);
    column.front() = -1;
    features.push_back(rankOf(skipBroadcast(vector)) == 0 ? skipBroadcast(vector)
                                                          : e.reshape(vector, column));
  }
  auto normalize = [&](Term centered, Term variance) {
    return centered * (apply<tf::RsqrtOp>(variance + op.get<float>("epsilon")) * features[0]) +
           features[1];
  };
  if (isa<BatchNormInferenceOp>(op.getOperation()))
    return normalize(input - features[2], features[3]);
  Ints others = findOtherAxes(axis, rank), averaged = others;
  llvm::erase_if(averaged, [&](int64_t other) { return shapeOf(input)[other] == 1; });
  auto average = [&](Term x) {
    return e.make<tf::MeanOp>({x, e.integers(averaged)}, {{"keep_dims", true}});
  };
  Term mean = average(input), centered = input - mean, variance = average(centered * centered);
  return toOutcome(
      {normalize(centered, variance), e.squeeze(mean, others), e.squeeze(variance, others)});
}

Outcome lowerFft(FftOp op, Emitter &e) {
  const std::pair<StringRef, std::array<const OpSpec *, 3>> kinds[] = {
      {"FFT", {&tf::FFTOp::spec(), &tf::FFT2DOp::spec(), &tf::FFT3DOp::spec()}},
      {"IFFT", {&tf::IFFTOp::spec(), &tf::IFFT2DOp::spec(), &tf::IFFT3DOp::spec()}},
      {"RFFT", {&tf::RFFTOp::spec(), &tf::RFFT2DOp::spec(), &tf::RFFT3DOp::spec()}},
      {"IRFFT", {&tf::IRFFTOp::spec(), &tf::IRFFT2DOp::spec(), &tf::IRFFT3DOp::spec()}}};
  Ints lengths = SKERRY_TRY(readInts(op, "fft_length"));
  for (auto [name, specs] : kinds) {
    if (name != op.getFftType() || lengths.empty() || lengths.size() > specs.size())
      continue;
    const OpSpec &spec = *specs[lengths.size() - 1];
    SmallVector<Value> operands = {op.getOperand(0), e.integers(lengths)};
    return e.makeAll(spec, op->getResultTypes(),
                     ArrayRef(operands).take_front(spec.operands.size()));
  }
  return invalid("fft_type");
}

} // namespace

void addLayerRules(RuleSet &rules) {
  rules.add(lowerDot);
  rules.add(lowerDotGeneral);
  rules.add<ConvolutionOp, DynamicConvOp>(lowerConvolution);
  rules.add<BatchNormInferenceOp, BatchNormTrainingOp>(lowerBatchNorm);
  rules.add(lowerFft);
}

} // namespace skerry::stablehlo
