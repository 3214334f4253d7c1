#include "analysis/list_shapes.h"

#include "dialects/table/op_functions.h"
#include "dialects/tf/ops.h"

namespace skerry {

std::optional<Dims> joinShapes(const std::optional<Dims> &left, const std::optional<Dims> &right) {
  if (!left || !right || left->size() != right->size())
    return std::nullopt;
  Dims dims;
  for (auto [one, other] : llvm::zip(*left, *right))
    dims.push_back(one == other ? one : Dim());
  return dims;
}

ListFacts ListFacts::join(const ListFacts &left, const ListFacts &right) {
  ListFacts joined = left.isBlank ? right : left;
  if (left.isBlank == right.isBlank)
    joined.element = joinShapes(left.element, right.element);
  joined.length = left.length == right.length ? left.length : Dim();
  return joined;
}

bool coversList(Value indices, const Facts &facts, const ListFacts &list) {
  return tf::isIota(indices) && facts.shape == Dims{list.length};
}

bool givesLeadingSizes(Operation *op) {
  auto concat = dyn_cast<tf::TensorListConcatV2Op>(op);
  return concat && findShape(concat.getLeadingDims()) != Shape{0};
}

namespace {

using namespace tf;
using Results = SmallVector<Facts, 1>;
using Operands = const OperandFacts;
using Shapes = std::optional<Dims>;

Facts toFacts(ListFacts list) {
  return {.shape = Dims(), .list = std::make_shared<ListFacts>(std::move(list))};
}

ListFacts listOf(TableOp op, Operands &in) {
  const auto &known = in[op.getOperand(0)].list;
  return known ? *known : ListFacts();
}

Dim sizeIn(Value scalar, Operands &in) {
  Dims elements = in.elements(scalar).value_or(Dims());
  return elements.size() == 1 && elements.front().isNonNegative() ? elements.front() : Dim();
}

/// The shape that an operand `element_shape` spells. A scalar there means that even the rank is
/// unknown.
Shapes declaredBy(Value sizes, Operands &in) {
  Shapes dims = in[sizes].shape && in.rank(sizes) == 1 ? in.elements(sizes) : std::nullopt;
  if (dims)
    for (Dim &dim : *dims)
      dim = dim.isNonNegative() ? dim : Dim();
  return dims;
}

Shapes withoutFirst(const Shapes &shape) {
  return shape && !shape->empty() ? Shapes(Dims(ArrayRef(*shape).drop_front())) : std::nullopt;
}

Shapes withFirst(Dim first, Shapes shape) {
  if (shape)
    shape->insert(shape->begin(), first);
  return shape;
}

Dim firstOf(const Shapes &shape) { return shape && !shape->empty() ? shape->front() : Dim(); }

/// `list` after elements of `shape` were set, which leaves it `length` long.
Results afterSetting(const ListFacts &list, const Shapes &shape, Dim length) {
  ListFacts after = ListFacts::join(list, {length, shape});
  after.length = length;
  return {toFacts(after)};
}

/// The shape of the elements that `op` reads, which its last operand may know better.
Shapes readBy(TableOp op, Operands &in) {
  Shapes known = listOf(op, in).element, declared = declaredBy(op->getOperands().back(), in);
  return known && declared ? unify(*known, *declared) : known ? known : declared;
}

Results reserve(TensorListReserveOp op, Operands &in) {
  return {toFacts({sizeIn(op.getNumElements(), in), declaredBy(op.getElementShape(), in), true})};
}

Results empty(EmptyTensorListOp op, Operands &in) {
  return {toFacts({0, declaredBy(op.getElementShape(), in), true})};
}

Results fromTensor(TensorListFromTensorOp op, Operands &in) {
  const Shapes &shape = in[op.getTensor()].shape;
  return {toFacts({firstOf(shape), withoutFirst(shape)})};
}

Results setItem(TensorListSetItemOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  return afterSetting(list, in[op.getItem()].shape,
                      op.getResizeIfIndexOutOfBounds() ? Dim() : list.length);
}

Results pushBack(TensorListPushBackOp op, Operands &in) {
  return afterSetting(listOf(op, in), in[op.getTensor()].shape, listOf(op, in).length + 1);
}

Results scatterInto(TensorListScatterIntoExistingListOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  bool keepsLength = coversList(op.getIndices(), in[op.getIndices()], list);
  return afterSetting(list, withoutFirst(in[op.getTensor()].shape),
                      keepsLength ? list.length : Dim());
}

Results scatter(TableOp op, Operands &in) {
  return {toFacts({Dim(), withoutFirst(in[op.getOperand(0)].shape)})};
}

Results resize(TensorListResizeOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  list.length = sizeIn(op.getSize(), in);
  return {toFacts(list)};
}

Results popBack(TensorListPopBackOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  list.length = (list.length - 1).isNonNegative() ? list.length - 1 : Dim();
  return {toFacts(list), {readBy(op, in)}};
}

Results getItem(TensorListGetItemOp op, Operands &in) { return {{readBy(op, in)}}; }

Results stack(TensorListStackOp op, Operands &in) {
  return {{withFirst(listOf(op, in).length, readBy(op, in))}};
}

Results gather(TensorListGatherOp op, Operands &in) {
  return {{withFirst(firstOf(in[op.getIndices()].shape), readBy(op, in))}};
}

Results concat(TableOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  Dim rows = givesLeadingSizes(op) ? Dim() : list.length * firstOf(list.element);
  return {{withFirst(rows, withoutFirst(list.element))}, {Dims{list.length}}};
}

Results length(TensorListLengthOp op, Operands &in) {
  return {{Dims(), Dims{listOf(op, in).length}}};
}

Results split(TensorListSplitOp op, Operands &in) {
  return {toFacts({firstOf(in[op.getLengths()].shape),
                   withFirst(Dim(), withoutFirst(in[op.getTensor()].shape))})};
}

Results elementShape(TensorListElementShapeOp op, Operands &in) {
  Shapes element = listOf(op, in).element;
  return {{element ? Shapes(Dims{std::ssize(*element)}) : std::nullopt}};
}

/// A gradient clears lists and adds them up, as if they were tensors.
Results elementwise(TableOp op, Operands &in) {
  ListFacts list = listOf(op, in);
  for (const Facts *operand : in.all()) {
    if (!operand->list)
      return {};
    list = ListFacts::join(list, *operand->list);
  }
  return {toFacts(list)};
}

OpFunctions<Results, Operands> makeRules() {
  OpFunctions<Results, Operands> rules;
  rules.add(reserve);
  rules.add(empty);
  rules.add(fromTensor);
  rules.add(setItem);
  rules.add(pushBack);
  rules.add(scatterInto);
  rules.add<TensorListScatterOp, TensorListScatterV2Op>(scatter);
  rules.add(resize);
  rules.add(popBack);
  rules.add(getItem);
  rules.add(stack);
  rules.add(gather);
  rules.add<TensorListConcatOp, TensorListConcatV2Op>(concat);
  rules.add(length);
  rules.add(split);
  rules.add(elementShape);
  rules.add<ZerosLikeOp, AddNOp>(elementwise);
  return rules;
}

} // namespace

Results inferListOp(Operation *op, const OperandFacts &operands) {
  static const auto rules = makeRules();
  auto rule = rules.find(op);
  return rule.empty() ? Results() : rule.front()(TableOp(op), operands);
}

} // namespace skerry
