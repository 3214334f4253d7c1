// An einsum is a batched matrix product, between transposes and reshapes.
#include "shapes/einsum.h"

#include "decompose/families.h"

namespace skerry::decompose {
namespace {

using namespace tf;

Ints join(std::initializer_list<ArrayRef<int64_t>> parts) {
  Ints all;
  for (ArrayRef<int64_t> part : parts)
    llvm::append_range(all, part);
  return all;
}

/// A tensor with a label on each axis.
struct Labeled {
  Term value;
  Ints labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }

  Ints axesOf(ArrayRef<int64_t> wanted) const {
    return Ints(llvm::map_range(
        wanted, [&](int64_t label) { return llvm::find(labels, label) - labels.begin(); }));
  }

  Ints labelsWhere(function_ref<bool(int64_t)> test) const {
    return Ints(llvm::make_filter_range(labels, test));
  }

  Term arranged(ArrayRef<int64_t> order) const {
    return value.emitter->transpose(value, axesOf(order));
  }

  void arrange(const Ints &order) { *this = {arranged(order), order}; }

  /// One axis for each of the labels `separate`, and then one for each of the `merged` groups. The
  /// labels must be in that order.
  Term grouped(ArrayRef<int64_t> separate, ArrayRef<Ints> merged) const {
    SmallVector<Value> sizes = sizesOf(separate);
    for (const Ints &group : merged)
      sizes.push_back(value.emitter->size(value, axesOf(group)));
    return value.emitter->reshape(value, sizes);
  }

  SmallVector<Value> sizesOf(ArrayRef<int64_t> wanted) const {
    return SmallVector<Value>(llvm::map_range(
        axesOf(wanted), [&](int64_t axis) { return value.emitter->size(value, axis); }));
  }

  /// Of each label that stands on two axes, keeps the elements at which both have the same index.
  void takeDiagonals() {
    Emitter &e = *value.emitter;
    for (int64_t label : Ints(labels)) {
      while (llvm::count(labels, label) > 1) {
        Ints order = axesBetween(0, std::ssize(labels));
        llvm::sort(order, [&](int64_t a, int64_t b) {
          return std::pair(labels[a] == label, a) < std::pair(labels[b] == label, b);
        });
        Term pair = e.transpose(value, order);
        labels = permuted(labels, ArrayRef(order).drop_back());
        int64_t last = std::ssize(labels) - 1;
        SmallVector<Value> sizes;
        for (int64_t axis = 0; axis < last; ++axis)
          sizes.push_back(e.size(pair, axis));
        sizes.push_back(e.size(pair, {last, last + 1}));
        Term size = e.size(pair, last);
        Term diagonal = e.range(size) * (size + 1.0);
        value = e.gather(e.reshape(pair, sizes), diagonal, last);
      }
    }
  }

  void sumAllBut(function_ref<bool(int64_t)> isNeeded) {
    Ints summed = labelsWhere(std::not_fn(isNeeded));
    if (summed.empty())
      return;
    value = value.emitter->make<SumOp>({value, value.emitter->integers(axesOf(summed))});
    labels = labelsWhere(isNeeded);
  }
};

/// The result has the labels: batch, then those only of `left`, then those only of `right`.
Labeled multiply(Labeled left, Labeled right, ArrayRef<int64_t> output, bool mayTranspose) {
  Emitter &e = *left.value.emitter;
  Ints batch(llvm::make_filter_range(
      output, [&](int64_t label) { return left.has(label) && right.has(label); }));
  Ints rows(llvm::make_filter_range(output, [&](int64_t label) { return !right.has(label); }));
  Ints columns(llvm::make_filter_range(output, [&](int64_t label) { return !left.has(label); }));
  Ints inner = left.labelsWhere([&](int64_t label) { return !llvm::is_contained(output, label); });

  bool isTransposed =
      mayTranspose && !inner.empty() && llvm::is_contained(inner, right.labels.back());
  left.arrange(join({batch, rows, inner}));
  right.arrange(isTransposed ? join({batch, columns, inner}) : join({batch, inner, columns}));

  // With no batch, the rows can stay separate axes, which spares reshapes of dynamic dimensions.
  bool keepsRows = batch.empty() && !rows.empty();
  Term x = keepsRows ? left.grouped(rows, inner) : left.grouped(batch, {rows, inner});
  Term y = isTransposed ? right.grouped(batch, {columns, inner})
                        : right.grouped(batch, {inner, columns});
  Term product = e.make<BatchMatMulV2Op>({x, y}, {{"adj_y", isTransposed}});

  // The batch may have been broadcast, so its sizes are the product's.
  SmallVector<Value> sizes = Labeled{product, batch}.sizesOf(batch);
  sizes.append(left.sizesOf(rows));
  sizes.append(right.sizesOf(columns));
  return {e.reshape(product, sizes), join({batch, rows, columns})};
}

} // namespace

Outcome decomposeEinsum(EinsumOp op, EinsumOperands operands, Emitter &e) {
  Ints ranks(llvm::map_range(op.getInputs(), rankOf));
  EinsumEquation equation = SKERRY_TRY(EinsumEquation::parse(op.getEquation(), ranks));
  SmallVector<Labeled, 2> inputs;
  for (auto [value, labels] : llvm::zip(op.getInputs(), equation.inputs))
    inputs.push_back({e.term(value), labels});
  for (Labeled &input : inputs) {
    input.takeDiagonals();
    input.sumAllBut([&](int64_t label) {
      return llvm::is_contained(equation.output, label) ||
             (inputs.size() == 2 && inputs[0].has(label) && inputs[1].has(label));
    });
  }
  if (inputs.size() == 1)
    return inputs[0].arranged(equation.output);

  // Weights go on the right. Otherwise the side with the result's last axis does, to spare a
  // transpose.
  bool endsOnLeft = !equation.output.empty() && !inputs[1].has(equation.output.back());
  bool isArranged = operands == EinsumOperands::Arranged;
  if (isArranged && (isConstant(inputs[0].value) || (endsOnLeft && !isConstant(inputs[1].value))))
    std::swap(inputs[0], inputs[1]);
  return multiply(inputs[0], inputs[1], equation.output, isArranged).arranged(equation.output);
}

void addEinsumDecompositions(Rules &rules) {
  rules.add<EinsumOp>([](TableOp op, Emitter &e) {
    return decomposeEinsum(EinsumOp(op.getOperation()), EinsumOperands::Arranged, e);
  });
}

} // namespace skerry::decompose
