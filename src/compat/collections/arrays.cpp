// Decomposes each TensorArray, and its gradients, into local variables of a static shape, for XLA.
#include "compat/collections/decomposer.h"
#include "compat/collections/list_families.h"
#include "compat/collections/passes.h"
#include "dialects/tf_type/constants.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSETENSORARRAYS
#include "compat/collections/passes.h.inc"

namespace {

using namespace tf;

/// What `op` tells about the elements of the array that it uses; null if nothing.
Type findElementType(Operation *op) {
  if (auto write = dyn_cast<TensorArrayWriteV3Op>(op))
    return write.getValue().getType();
  if (auto read = dyn_cast<TensorArrayReadV3Op>(op))
    return read.getValue().getType();
  if (auto scatter = dyn_cast<TensorArrayScatterV3Op>(op))
    return rowTypeOf(scatter.getValue());
  if (auto gather = dyn_cast<TensorArrayGatherV3Op>(op))
    return refineType(rowTypeOf(gather.getValue()),
                      makeTensorType(gather.getElementShape().getShape(),
                                     getElementTypeOrSelf(gather.getValue())));
  return nullptr;
}

/// An array is a variable with its buffer. Its companions are the variables of its gradients.
class Arrays final : public Decomposer {
  bool isSource(Operation *op) const override { return isa<TensorArrayV3Op>(op); }

  LogicalResult plan(Operation *source, ArrayRef<Value> family, const HandleFlow &flow) override {
    auto array = cast<TensorArrayV3Op>(source);
    SmallVector<Type> elements = {
        makeTensorType(array.getElementShape().getShape(), array.getDtype())};
    SmallVector<Value> gradientHandles;
    SmallVector<StringRef> gradients;
    for (Value handle : family) {
      for (Operation *user : handle.getUsers()) {
        if (Type used = findElementType(user))
          elements.push_back(used);
        if (auto gradient = dyn_cast<TensorArrayGradV3Op>(user)) {
          gradientHandles.push_back(gradient.getGradHandle());
          gradients.push_back(gradient.getSource());
        }
      }
    }
    llvm::sort(gradients);
    gradients.erase(llvm::unique(gradients), gradients.end());

    FailureOr<RankedTensorType> buffer = findBufferType(
        source, array.getDynamicSize() ? std::nullopt : findInt(array.getSize()), elements);
    if (failed(buffer))
      return failure();
    Type type = makeResourceType(*buffer);
    return failure(failed(assign(family, {.buffer = *buffer,
                                          .type = type,
                                          .companions = SmallVector<Type>(gradients.size(), type),
                                          .gradients = gradients})) ||
                   failed(assign(flow.reach(gradientHandles).getArrayRef(),
                                 {.buffer = *buffer, .type = type, .accumulates = true})));
  }

  static Value createVariable(RankedTensorType type, BufferBuilder &b) {
    Value zeros = b.zeros(type), variable = b.variable(type);
    b.write(variable, zeros);
    return variable;
  }

  /// A gradient is made where it is first needed, but outside the branches and loops around that.
  Value getGradient(Value array, size_t index, Operation *user) {
    if (!companions[array][index]) {
      BufferBuilder b(array.getParentBlock()->findAncestorOpInBlock(*user));
      companions[array][index] = createVariable(layoutOf(array).buffer, b);
    }
    return companions[array][index];
  }

  void completeCompanions(Value array, Operation *user) override {
    for (size_t index : llvm::seq(layoutOf(array).gradients.size()))
      getGradient(array, index, user);
  }

  Value returnAs(Type type, Value value, OpBuilder &builder) override {
    return value.getType() == type ? value
                                   : tensor::CastOp::create(builder, value.getLoc(), type, value);
  }

  FailureOr<SmallVector<Value>> rewrite(Operation *op, BufferBuilder &b) override {
    using Results = SmallVector<Value>;
    if (isSource(op)) {
      const Layout &layout = layoutOf(op->getResult(0));
      Value array = define(createVariable(layout.buffer, b), op->getResult(0), {});
      companions[array].resize(layout.gradients.size());
      return Results{array, b.constant(Tensor::scalar(0.0F))};
    }

    Value array = op->getOperand(0), flow = op->getOperands().back();
    if (isa<TensorArrayCloseV3Op>(op))
      return Results();
    if (isa<TensorArrayWriteV3Op, TensorArrayScatterV3Op, TensorArraySplitV3Op>(op)) {
      b.write(array, update(op, b));
      return Results{flow};
    }
    if (isa<TensorArrayReadV3Op>(op))
      return Results{b.get(b.read(array), b.toIndex(op->getOperand(1)))};
    if (isa<TensorArrayGatherV3Op>(op))
      return Results{b.gather(b.read(array), op->getOperand(1))};
    if (isa<TensorArraySizeV3Op>(op))
      return Results{
          b.constant(Tensor::scalar(static_cast<int32_t>(layoutOf(array).buffer.getDimSize(0))))};
    if (isa<TensorArrayConcatV3Op>(op) && layoutOf(array).buffer.getRank() > 1)
      return concat(array, b);
    if (auto gradient = dyn_cast<TensorArrayGradV3Op>(op);
        gradient && !layoutOf(array).accumulates) {
      ArrayRef<StringRef> names = layoutOf(array).gradients;
      Value variable =
          getGradient(array, llvm::find(names, gradient.getSource()) - names.begin(), op);
      return Results{define(variable, gradient.getGradHandle(), {}), flow};
    }
    return op->emitError("the op cannot use a TensorArray that is to be compiled");
  }

  /// The buffer after `op`. An element is zero until its one write, so adding to it also sets it.
  Value update(Operation *op, BufferBuilder &b) {
    Value array = op->getOperand(0);
    const Layout &layout = layoutOf(array);
    if (auto split = dyn_cast<TensorArraySplitV3Op>(op)) {
      Value rows = b.reshape(split.getValue(), layout.buffer.getShape());
      return b.add(b.read(array), rows);
    }

    Value buffer = b.read(array), where = op->getOperand(1), value = op->getOperand(2);
    if (isa<TensorArrayScatterV3Op>(op)) {
      if (isConstant(where) && isIota(where) && shapeOf(where)[0] == shapeOf(buffer)[0])
        return b.add(buffer, value);
      return layout.accumulates ? b.scatter<TensorScatterAddOp>(buffer, where, value)
                                : b.scatter<TensorScatterUpdateOp>(buffer, where, value);
    }
    Value index = b.toIndex(where);
    if (layout.accumulates) {
      Value old = b.getRow(buffer, index);
      value = b.add(b.reshape(value, shapeOf(old)), old);
    }
    return b.set(buffer, index, value);
  }

  static SmallVector<Value> concat(Value array, BufferBuilder &b) {
    Value buffer = b.read(array);
    int64_t count = shapeOf(buffer)[0], length = shapeOf(buffer)[1];
    Shape shape(shapeOf(buffer).drop_front());
    shape.front() *= count;
    return {b.reshape(buffer, shape), b.constant(Tensor::filled(count, Tensor::scalar(length)))};
  }
};

struct DecomposeTensorArrays : impl::DecomposeTensorArraysBase<DecomposeTensorArrays> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Arrays().run(getOperation(), "_tensorarray_decomposed")))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
