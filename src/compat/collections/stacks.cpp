// Decomposes each stack into two local variables, a buffer of static shape and a size, for XLA.
#include "compat/collections/decomposer.h"
#include "compat/collections/passes.h"
#include "dialects/tf_type/constants.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSESTACKS
#include "compat/collections/passes.h.inc"

namespace {

using namespace tf;

/// A stack is a variable with its buffer. Its companion is a variable with its size.
class Stacks final : public Decomposer {
  bool isSource(Operation *op) const override { return isa<StackV2Op>(op); }

  LogicalResult plan(Operation *source, ArrayRef<Value> family, const HandleFlow &) override {
    SmallVector<Type> elements = {UnrankedTensorType::get(cast<StackV2Op>(source).getElemType())};
    for (Value stack : family)
      for (Operation *user : stack.getUsers())
        if (auto push = dyn_cast<StackPushV2Op>(user))
          elements.push_back(push.getElem().getType());
    FailureOr<RankedTensorType> buffer =
        findBufferType(source, findInt(source->getOperand(0)), elements);
    if (failed(buffer))
      return failure();
    return assign(family,
                  {*buffer, makeResourceType(*buffer), {makeResourceType(indexType(source))}});
  }

  FailureOr<SmallVector<Value>> rewrite(Operation *op, BufferBuilder &b) override {
    if (isa<StackV2Op>(op))
      return SmallVector<Value>{create(op, b)};
    if (isa<StackCloseV2Op>(op))
      return SmallVector<Value>();
    if (!isa<StackPushV2Op, StackPopV2Op>(op))
      return op->emitError("only pushes and pops can use a stack that is to be compiled");

    Value stack = op->getOperand(0), sizeVariable = companions[stack].front();
    Value buffer = b.read(stack), size = b.read(sizeVariable);
    if (auto push = dyn_cast<StackPushV2Op>(op)) {
      b.write(stack, b.set(buffer, size, push.getElem()));
      b.write(sizeVariable, b.next(size));
      return SmallVector<Value>{push.getElem()};
    }
    Value top = b.previous(size), element = b.get(buffer, top);
    b.write(sizeVariable, top);
    return SmallVector<Value>{element};
  }

  Value create(Operation *source, BufferBuilder &b) {
    RankedTensorType type = layoutOf(source->getResult(0)).buffer;
    Value zeros = b.zeros(type), stack = b.variable(type), size = b.variable(indexType(source));
    b.write(size, b.integers(int64_t{0}));
    b.write(stack, zeros);
    return define(stack, source->getResult(0), size);
  }
};

struct DecomposeStacks : impl::DecomposeStacksBase<DecomposeStacks> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Stacks().run(getOperation(), "_stack_decomposed")))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
