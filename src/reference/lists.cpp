// Reference kernels for TensorLists and optionals.
#include "kernels/elementwise.h"
#include "kernels/slicing.h"
#include "reference/boxed.h"
#include "reference/kernels.h"

namespace skerry::reference {

using namespace tf;

namespace {

struct List {
  static constexpr StringRef kName = "list";

  /// Elements that were never set are zeros, of the shape that any source tells.
  Expected<Tensor> get(int64_t index, DType dtype, const Tensor &wantedShape) const;
  Expected<Shape> findElementShape(const Tensor &wanted) const;
  Computed stack(ArrayRef<int64_t> indices, DType dtype, const Tensor &wantedShape) const;

  std::vector<std::optional<Tensor>> elements;
  Tensor elementShape; // with -1 for what is not known
};

Expected<Shape> List::findElementShape(const Tensor &wanted) const {
  if (auto set = llvm::find_if(elements, std::mem_fn(&std::optional<Tensor>::has_value));
      set != elements.end())
    return Shape(set->value_or(wanted).shape());
  Shape shape = kernels::toInts(wanted.rank() ? wanted : elementShape);
  for (auto [size, own] :
       llvm::zip(shape, elementShape.rank() ? kernels::toInts(elementShape) : Ints()))
    size = std::max(size, own);
  if (!checkedElementCount(shape))
    return fail("the shape of the list's elements is not known");
  return shape;
}

Expected<Tensor> List::get(int64_t index, DType dtype, const Tensor &wantedShape) const {
  if (index < 0 || index >= std::ssize(elements))
    return fail("there is no element {0} in a list of {1}", index, elements.size());
  const std::optional<Tensor> &element = elements[index];
  if (element ? element->dtype() != dtype : sizeOf(dtype) == 0)
    return fail("the list holds no {0} there", nameOf(dtype));
  return element ? *element : Tensor::zeros(dtype, SKERRY_TRY(findElementShape(wantedShape)));
}

Computed List::stack(ArrayRef<int64_t> indices, DType dtype, const Tensor &wantedShape) const {
  if (sizeOf(dtype) == 0)
    return {};
  Tensors rows;
  Shape shape;
  for (int64_t index : indices) {
    Tensor element = SKERRY_TRY(get(index, dtype, wantedShape));
    if (!rows.empty() && element.shape() != ArrayRef(shape))
      return fail("the list's elements differ in shape");
    shape.assign(element.shape());
    rows.push_back(element.reshaped(element.count()));
  }
  if (rows.empty())
    shape = SKERRY_TRY(findElementShape(wantedShape));
  shape.insert(shape.begin(), std::ssize(rows));
  return rows.empty() ? Tensor::zeros(dtype, shape) : kernels::concatenate(rows, 0).reshaped(shape);
}

Tensor toHandle(List list) { return box(DType::Variant, std::move(list)); }

/// The first operand, to change. A loop that fills a list holds the only handle, and copies
/// nothing.
Expected<List> takeList(const Call &call) {
  List *list = SKERRY_TRY(unbox<List>(call.operands[0]));
  // A count of 2 means unshared: the operand's `Facts` hold the second reference.
  return call.operands[0].storage().use_count() == 2 ? std::move(*list) : List(*list);
}

Expected<int64_t> readSize(const Tensor &tensor) {
  if (tensor.count() != 1 || kernels::toInts(tensor).front() < 0)
    return fail("it needs one number that is not negative");
  return kernels::toInts(tensor).front();
}

/// Puts the rows of `tensor` at `indices`, and makes room for them.
Computed scatter(List list, const Tensor &tensor, ArrayRef<int64_t> indices) {
  if (tensor.rank() == 0 || tensor.shape().front() != std::ssize(indices))
    return fail("it needs an index for each row");
  Tensor rows = asMatrix(tensor, 1);
  for (auto [row, index] : llvm::zip(llvm::seq(std::ssize(indices)), indices)) {
    if (index < 0)
      return indexOutOfRange();
    list.elements.resize(std::max(std::ssize(list.elements), index + 1));
    list.elements[index] =
        kernels::slice(rows, {row, 0}, {1, rows.shape()[1]}).reshaped(tensor.shape().drop_front());
  }
  return toHandle(std::move(list));
}

Computed create(TableOp op, const Call &call) {
  List list{{}, call.operands[0]};
  if (isa<TensorListReserveOp>(op.getOperation()))
    list.elements.resize(SKERRY_TRY(readSize(call.operands[1])));
  return toHandle(std::move(list));
}

Computed fromTensor(TensorListFromTensorOp op, const Call &call) {
  const Tensor &tensor = call[op.getTensor()];
  if (tensor.rank() == 0)
    return fail("a scalar has no rows");
  return scatter({{}, Tensor::vector(tensor.shape().drop_front())}, tensor,
                 axesBetween(0, tensor.shape().front()));
}

Computed scatterNew(TableOp op, const Call &call) {
  List list{{}, call.operands[2]};
  if (call.operands.size() == 4 && call.operands[3].count() == 1)
    list.elements.resize(std::max<int64_t>(call.ints(op.getOperand(3)).front(), 0));
  return scatter(std::move(list), call.operands[0], call.ints(op.getOperand(1)));
}

Computed scatterInto(TensorListScatterIntoExistingListOp op, const Call &call) {
  return scatter(SKERRY_TRY(takeList(call)), call[op.getTensor()], call.ints(op.getIndices()));
}

Computed setItem(TensorListSetItemOp op, const Call &call) {
  List list = SKERRY_TRY(takeList(call));
  int64_t index = SKERRY_TRY(readSize(call[op.getIndex()]));
  if (index >= std::ssize(list.elements) && !op.getResizeIfIndexOutOfBounds())
    return fail("there is no element {0} in a list of {1}", index, list.elements.size());
  list.elements.resize(std::max(std::ssize(list.elements), index + 1));
  list.elements[index] = call[op.getItem()];
  return toHandle(std::move(list));
}

Computed resize(TensorListResizeOp op, const Call &call) {
  List list = SKERRY_TRY(takeList(call));
  list.elements.resize(SKERRY_TRY(readSize(call[op.getSize()])));
  return toHandle(std::move(list));
}

Computed pushBack(TensorListPushBackOp, const Call &call) {
  List list = SKERRY_TRY(takeList(call));
  list.elements.emplace_back(call.operands[1]);
  return toHandle(std::move(list));
}

Computed popBack(TensorListPopBackOp, const Call &call) {
  List list = SKERRY_TRY(takeList(call));
  Tensor last =
      SKERRY_TRY(list.get(std::ssize(list.elements) - 1, call.resultTypes[1], call.operands[1]));
  list.elements.pop_back();
  return Tensors{toHandle(std::move(list)), last};
}

Computed getItem(TensorListGetItemOp, const Call &call) {
  const List *list = SKERRY_TRY(unbox<List>(call.operands[0]));
  return SKERRY_TRY(
      list->get(SKERRY_TRY(readSize(call.operands[1])), call.dtype(), call.operands[2]));
}

Computed stack(TableOp op, const Call &call) {
  const List *list = SKERRY_TRY(unbox<List>(call.operands[0]));
  Ints indices = isa<TensorListGatherOp>(op.getOperation())
                     ? call.ints(op.getOperand(1))
                     : axesBetween(0, std::ssize(list->elements));
  return list->stack(indices, call.dtype(), call.operands.back());
}

Computed concat(TableOp, const Call &call) {
  const List *list = SKERRY_TRY(unbox<List>(call.operands[0]));
  Tensors parts;
  Ints lengths;
  // Of the elements that were never set.
  Ints firstSizes = call.operands.size() == 3 ? kernels::toInts(call.operands[2]) : Ints();
  for (int64_t index : llvm::seq(std::ssize(list->elements))) {
    parts.push_back(SKERRY_TRY(list->get(index, call.dtype(), list->elementShape)));
    if (!list->elements[index] && index < std::ssize(firstSizes) && parts.back().rank() > 0) {
      Shape shape(parts.back().shape());
      shape.front() = firstSizes[index];
      if (!checkedElementCount(shape))
        return fail("the shape of the list's elements is not known");
      parts.back() = Tensor::zeros(call.dtype(), shape);
    }
    lengths.push_back(parts.back().rank() ? parts.back().shape().front() : 0);
  }
  if (parts.empty())
    return fail("the list is empty");
  parts.push_back(Tensor::scalar(0));
  Invocation first = call;
  first.resultTypes = call.resultTypes.take_front();
  Computed joined = first.as(ConcatV2Op::spec(), parts);
  if (!joined.tensors.empty())
    joined.tensors.push_back(Tensor::vector<int64_t>(lengths));
  return joined;
}

Computed describe(TableOp op, const Call &call) {
  const List *list = SKERRY_TRY(unbox<List>(call.operands[0]));
  return kernels::cast(isa<TensorListLengthOp>(op.getOperation())
                           ? Tensor::scalar(std::ssize(list->elements))
                           : list->elementShape,
                       call.dtype());
}

Computed split(TensorListSplitOp op, const Call &call) {
  const Tensor &tensor = call[op.getTensor()];
  Ints lengths = call.ints(op.getLengths());
  auto isOutOfRange = [&](int64_t length) { return length < 0 || length > tensor.shape().front(); };
  if (tensor.rank() == 0 || llvm::any_of(lengths, isOutOfRange) ||
      llvm::sum_of(lengths, int64_t{0}) != tensor.shape().front())
    return fail("its lengths do not add up to its rows");
  List list{{}, call[op.getElementShape()]};
  Ints corner(tensor.rank(), 0), sizes(tensor.shape());
  for (int64_t length : lengths) {
    sizes.front() = length;
    list.elements.emplace_back(kernels::slice(tensor, corner, sizes));
    corner.front() += length;
  }
  return toHandle(std::move(list));
}

struct Optional {
  static constexpr StringRef kName = "optional";

  std::optional<Tensors> components;
};

Computed wrap(TableOp op, const Call &call) {
  return box(DType::Variant, isa<OptionalNoneOp>(op.getOperation())
                                 ? Optional()
                                 : Optional{Tensors(call.operands)});
}

Computed unwrap(TableOp op, const Call &call) {
  const std::optional<Tensors> &held = SKERRY_TRY(unbox<Optional>(call.operands[0]))->components;
  if (isa<OptionalHasValueOp>(op.getOperation()))
    return Tensor::scalar(held.has_value());
  if (!held || !llvm::equal(llvm::map_range(*held, std::mem_fn(&Tensor::dtype)), call.resultTypes))
    return fail("the optional does not hold such values");
  return *held;
}

} // namespace

Computed clearList(const Call &call) {
  List list = SKERRY_TRY(takeList(call));
  for (std::optional<Tensor> &element : list.elements)
    if (element && sizeOf(element->dtype()) > 0)
      element = Tensor::zeros(element->dtype(), element->shape());
  return toHandle(std::move(list));
}

Computed addLists(const Call &call) {
  List total = SKERRY_TRY(takeList(call));
  for (const Tensor &operand : call.operands.drop_front()) {
    const List *term = SKERRY_TRY(unbox<List>(operand));
    if (term->elements.size() != total.elements.size())
      return fail("its lists differ in length");
    for (auto [sum, element] : llvm::zip(total.elements, term->elements)) {
      if (sum && element && (sum->shape() != element->shape() || sum->dtype() != element->dtype()))
        return fail("the elements of its lists differ in shape or type");
      sum = sum && element ? kernels::apply(kernels::Binary::Add, *sum, *element)
            : sum          ? sum
                           : element;
    }
  }
  return toHandle(std::move(total));
}

void addListKernels(Kernels &table) {
  table.unsized.add<OptionalFromValueOp, OptionalNoneOp>(wrap);
  table.unsized.add<OptionalGetValueOp, OptionalHasValueOp>(unwrap);
  table.unsized.add(split);
  table.unsized.add<EmptyTensorListOp, TensorListReserveOp>(create);
  table.unsized.add(fromTensor);
  table.unsized.add<TensorListScatterOp, TensorListScatterV2Op>(scatterNew);
  table.unsized.add(scatterInto);
  table.unsized.add(setItem);
  table.unsized.add(resize);
  table.unsized.add(pushBack);
  table.unsized.add(popBack);
  table.unsized.add(getItem);
  table.unsized.add<TensorListStackOp, TensorListGatherOp>(stack);
  table.unsized.add<TensorListConcatOp, TensorListConcatV2Op>(concat);
  table.unsized.add<TensorListLengthOp, TensorListElementShapeOp>(describe);
}

} // namespace skerry::reference
