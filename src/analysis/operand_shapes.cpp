#include "analysis/operand_shapes.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_type/types.h"

namespace skerry {
namespace {

using namespace tf;

/// An op that takes this rank is taken to accept higher ones too.
constexpr int64_t kHighestTriedRank = 9;

/// A prime, so that an op which takes this size takes any.
constexpr int64_t kUnlikelySize = 1'000'003;

/// Each try looks at all operands.
constexpr size_t kMostOperandsForSizes = 64;

void setRank(Facts &facts, int64_t rank) { facts.shape = Dims(rank, Dim()); }

/// Whether `value` is uniform noise, which may have been scaled and shifted by constants.
bool isUniformNoise(Value value) {
  Operation *source = value.getDefiningOp();
  while (isa_and_present<AddOp, AddV2Op, MulOp>(source) && isConstant(source->getOperand(1)))
    source = source->getOperand(0).getDefiningOp();
  return isa_and_present<RandomUniformOp>(source);
}

/// Dropout's mask is `noise >= rate`, or `floor(keep + noise)`. Null if `op` is neither.
Value findDropoutRate(Operation *op) {
  if (isa<GreaterEqualOp>(op) && isUniformNoise(op->getOperand(0)))
    return op->getOperand(1);
  if (isa<AddOp, AddV2Op>(op) && isUniformNoise(op->getOperand(1)) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<FloorOp>))
    return op->getOperand(0);
  return nullptr;
}

void assumeScalars(Operation *op, FactsByOperand &operands) {
  Value scalar = isa<ToBoolOp>(op) ? op->getOperand(0) : findDropoutRate(op);
  if (scalar && !operands[scalar].shape)
    setRank(operands[scalar], 0);
}

/// Gives each operand its rank if the op's row or its layout allows only one.
void applyStatedRanks(TableOp op, FactsByOperand &operands) {
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands))
    for (Value operand : op.getOperandGroup(index))
      if (arg.minRank == arg.maxRank && !operands[operand].shape)
        setRank(operands[operand], arg.minRank);
  // The forward rules of these take any rank, but TensorFlow only that of their layout.
  if (isa<FusedBatchNormV2Op, FusedBatchNormV3Op, LRNOp>(op.getOperation()))
    if (Facts &images = operands[op.getOperand(0)]; !images.shape)
      setRank(images, std::ssize(op.get<StringRef>("data_format", "NHWC")));
}

/// What the other operands of an elementwise op have at one axis, counted from the last.
struct Partners {
  Partners(const FactsByOperand &operands, Value self, size_t fromLast) {
    for (const auto &[operand, facts] : operands) {
      if (operand == self || (facts.shape && fromLast >= facts.shape->size()))
        continue;
      Dim size = facts.shape ? facts.shape->rbegin()[fromLast] : Dim();
      mayHaveAxis = true;
      mayWiden |= size != 1;
      isWidenedByData |= size != 1 && size.isStatic() && !facts.constant;
    }
  }

  bool mayHaveAxis = false, mayWiden = false, isWidenedByData = false;
};

/// An operand has an axis or a size of the result for certain if no other operand can supply it.
void inferBroadcast(FactsByOperand &operands, const Dims &result, bool mayAssume) {
  const FactsByOperand given = operands;
  for (auto &[operand, facts] : operands) {
    if (!facts.shape &&
        (mayAssume || result.empty() || !Partners(given, operand, result.size() - 1).mayHaveAxis))
      setRank(facts, std::ssize(result));
    if (!facts.shape)
      continue;
    for (auto [fromLast, size, wanted] :
         llvm::zip(llvm::seq(result.size()), llvm::reverse(*facts.shape), llvm::reverse(result))) {
      Partners partners(given, operand, fromLast);
      // A scale or a mask is often smaller than the data it applies to, so its sizes stay dynamic.
      bool isAssumed = mayAssume && !partners.isWidenedByData;
      if (!size.isStatic() && wanted.isStatic() && (wanted == 1 || !partners.mayWiden || isAssumed))
        size = wanted;
    }
  }
}

/// Tries shapes for the operands of an op against its forward rule.
class Search {
public:
  Search(TableOp op, FactsByOperand &operands, const ResultShapes &results)
      : op(op), operands(operands), results(results) {
    for (Value operand : op->getOperands())
      inOrder.push_back(&operands[operand]);
  }

  void inferRanks() {
    SmallVector<Facts *> unranked;
    for (auto &[operand, facts] : operands)
      if (!facts.shape)
        unranked.push_back(&facts);
    if (unranked.empty())
      return;
    if (unranked.size() == 1 || isa<ConcatV2Op, PackOp, AddNOp>(op.getOperation()))
      inferRanks(unranked, {});
    else if (unranked.size() == 2)
      inferRanks(unranked.front(), unranked.back());
  }

  void inferSizes() {
    auto isUnranked = [](const Facts *facts) { return !facts->shape; };
    if (inOrder.size() > kMostOperandsForSizes || llvm::any_of(inOrder, isUnranked) || !fits())
      return;
    for (auto &[operand, facts] : operands)
      for (Dim &size : *facts.shape)
        if (!size.isStatic())
          size = findOnlySize(size);
  }

private:
  std::optional<ResultShapes> runRule() const {
    return llvm::expectedToOptional(inferShapes(op, OperandFacts(op, inOrder)));
  }

  bool fits() const {
    std::optional<ResultShapes> given = runRule();
    return given && llvm::all_of_zip(*given, results, [](const auto &shape, const auto &wanted) {
             return !shape || !wanted || unify(*shape, *wanted);
           });
  }

  /// The operands of each group have one rank. `second` may be empty.
  void inferRanks(ArrayRef<Facts *> first, ArrayRef<Facts *> second) {
    auto assign = [](ArrayRef<Facts *> group, std::optional<int64_t> rank) {
      for (Facts *facts : group)
        facts->shape = rank ? std::optional(Dims(*rank, Dim())) : std::nullopt;
    };
    auto findOnly = [](ArrayRef<int64_t> ranks) -> std::optional<int64_t> {
      if (ranks.empty() || !llvm::all_equal(ranks) || ranks.front() == kHighestTriedRank)
        return std::nullopt;
      return ranks.front();
    };
    Ints firstRanks, secondRanks;
    for (int64_t one = 0; one <= kHighestTriedRank; ++one) {
      for (int64_t other = 0; other <= (second.empty() ? 0 : kHighestTriedRank); ++other) {
        assign(first, one);
        assign(second, other);
        if (fits()) {
          firstRanks.push_back(one);
          secondRanks.push_back(other);
        }
      }
    }
    assign(first, findOnly(firstRanks));
    assign(second, findOnly(secondRanks));
  }

  /// The sizes that may fit in place of `kUnlikelySize`, which is being tried.
  Ints listCandidates() const {
    int64_t parts = op->getNumResults();
    Ints candidates = {1, parts};
    for (const Facts *facts : inOrder)
      llvm::append_range(candidates, toShape(facts->shape.value_or(Dims())));
    for (const std::optional<Dims> &wanted : results)
      for (Dim size : wanted.value_or(Dims()))
        candidates.append({size.value(), (size * parts).value()});
    // Padding and joining add to a size.
    if (std::optional<ResultShapes> given = runRule(); given && given->front() && results.front())
      for (auto [size, wanted] : llvm::zip(*given->front(), *results.front()))
        candidates.push_back((Dim(kUnlikelySize) + wanted - size).value());
    llvm::erase_if(candidates, [](int64_t size) { return size < 1 || size >= kUnlikelySize; });
    llvm::sort(candidates);
    candidates.erase(llvm::unique(candidates), candidates.end());
    return candidates;
  }

  /// The value of `size`, a dimension in `operands`, if exactly one fits; else its original value.
  Dim findOnlySize(Dim &size) {
    Dim original = size;
    auto fitsWith = [&](int64_t value) {
      size = value;
      return value > 0 && fits();
    };
    if (fitsWith(kUnlikelySize))
      return original;
    Ints fitting = llvm::filter_to_vector<6>(listCandidates(), fitsWith);
    if (fitting.size() != 1)
      return original;
    // A stride lets neighbours fit as well, and a block multiples.
    int64_t found = fitting.front();
    return llvm::none_of(Ints{found - 1, found + 1, 2 * found}, fitsWith) ? Dim(found) : original;
  }

  TableOp op;
  FactsByOperand &operands;
  const ResultShapes &results;
  SmallVector<const Facts *, 4> inOrder;
};

/// A convolution takes any multiple of its filter's channels, as groups.
void assumeOneGroup(TableOp op, FactsByOperand &operands) {
  std::optional<Dims> &input = operands[op.getOperand(0)].shape;
  const std::optional<Dims> &filter = operands[op.getOperand(1)].shape;
  if (!input || !filter || input->size() != filter->size() || input->size() < 2)
    return;
  Dim &channels = op.get<StringRef>("data_format").starts_with("NC") ? (*input)[1] : input->back();
  if (!channels.isStatic())
    channels = filter->end()[-2].value();
}

/// A product of batches broadcasts their axes.
void assumeEqualBatches(FactsByOperand &operands, const std::optional<Dims> &result) {
  size_t rank = result ? result->size() : 2;
  for (const auto &[operand, facts] : operands)
    rank = std::max(rank, facts.shape.value_or(Dims()).size());
  for (auto &[operand, facts] : operands)
    if (!facts.shape)
      setRank(facts, static_cast<int64_t>(rank));
}

} // namespace

void inferOperandShapes(TableOp op, FactsByOperand &operands, const ResultShapes &results,
                        Assumptions assumptions) {
  Operation *kind = op.getOperation();
  bool mayAssume = assumptions >= Assumptions::NoBroadcasts;
  applyStatedRanks(op, operands);
  if (assumptions >= Assumptions::Scalars)
    assumeScalars(op, operands);
  if (results.empty() || !hasShapeRule(op.getSpec()))
    return;
  if (op.getSpec().has(OpSpec::Elementwise)) {
    if (results.front())
      inferBroadcast(operands, *results.front(), mayAssume);
    return;
  }

  Search search(op, operands, results);
  search.inferRanks();
  if (mayAssume && isa<BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op>(kind))
    assumeEqualBatches(operands, results.front());
  if (isa<Conv2DOp, Conv3DOp>(kind)) {
    if (!mayAssume)
      return;
    assumeOneGroup(op, operands);
  }
  search.inferSizes();
}

} // namespace skerry
