// Passes that prepare tf.data ops for a compiler.
#include "compat/graph/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/constants.h"
#include "prepare/variables/signatures.h"

#include "mlir/IR/SymbolTable.h"

namespace skerry::compat {

#define GEN_PASS_DEF_NAMEANONYMOUSITERATORS
#define GEN_PASS_DEF_DECOMPOSEREDUCEDATASET
#include "compat/graph/passes.h.inc"

namespace {

using namespace tf;

struct NameAnonymousIterators : impl::NameAnonymousIteratorsBase<NameAnonymousIterators> {
  using Base::Base;

  void runOnOperation() override {
    int count = 0;
    getOperation().walk([&](Operation *op) {
      if (!isa<AnonymousIteratorOp, AnonymousIteratorV2Op, AnonymousIteratorV3Op>(op) ||
          !op->getResults().drop_front().use_empty())
        return;
      OpBuilder builder(op);
      auto named = create<IteratorOp>(builder, op->getLoc(), op->getResult(0).getType(), {},
                                      op->getAttrDictionary().getValue());
      named->setAttr("shared_name", builder.getStringAttr("_iterator" + Twine(++count)));
      named->setAttr("container", builder.getStringAttr(""));
      op->getResult(0).replaceAllUsesWith(named.getResult());
      op->erase();
    });
  }
};

constexpr llvm::StringLiteral kCompileDevice = "_xla_compile_device_type";

/// Builds a loop that carries whether there was an element, the state and the captured values.
class ReduceLoop {
public:
  ReduceLoop(ReduceDatasetOp op, FuncOp reducer)
      : op(op), reducer(reducer), builder(op), location(op.getLoc()),
        elementTypes(reducer.getArgumentTypes()
                         .drop_back(op->getNumOperands() - 1 - stateCount())
                         .drop_front(stateCount())) {
    auto shapes = llvm::map_to_vector(elementTypes, [&](Type type) -> Attribute {
      auto ranked = dyn_cast<RankedTensorType>(type);
      return tf_type::ShapeAttr::get(
          op.getContext(), ranked ? std::optional(Shape(ranked.getShape())) : std::nullopt);
    });
    auto dtypes =
        llvm::map_to_vector(elementTypes, [](Type type) { return getElementTypeOrSelf(type); });
    elementAttrs = {{"output_shapes", builder.getArrayAttr(shapes)},
                    {"output_types", builder.getTypeArrayAttr(dtypes)}};
  }

  void replaceOp() {
    Value iterator =
        create<AnonymousIteratorV3Op>(builder, location, scalar(DType::Resource), {}, elementAttrs)
            .getResult();
    create<MakeIteratorOp>(builder, location, {}, {op.getOperand(0), iterator});
    SmallVector<Value> initial(op->getOperands());
    initial.front() =
        createConstant(builder, location, toAttribute(op.getContext(), Tensor::scalar(true)));
    SmallVector<Type> types(ValueRange(initial).getTypes());
    llvm::copy(reducer.getArgumentTypes().take_front(stateCount()), types.begin() + 1);
    Operation *loop = createControlFlow(builder, location, WhileRegionOp::spec(), types, initial);
    loop->setAttr("shape_invariant", builder.getUnitAttr());

    builder.setInsertionPointToEnd(&conditionOf(loop).front());
    create<YieldOp>(builder, location, {}, conditionOf(loop).getArgument(0));
    buildBody(bodyOf(loop).front(), iterator);
    op->replaceAllUsesWith(loop->getResults().slice(1, stateCount()));
    op.erase();
  }

private:
  unsigned stateCount() const { return op->getNumResults(); }
  Type scalar(DType dtype) {
    return RankedTensorType::get({}, toElementType(op.getContext(), dtype));
  }

  void buildBody(Block &body, Value iterator) {
    ValueRange state = body.getArguments().slice(1, stateCount());
    ValueRange captured = body.getArguments().drop_front(1 + stateCount());
    builder.setInsertionPointToEnd(&body);
    Value next = create<IteratorGetNextAsOptionalOp>(builder, location, scalar(DType::Variant),
                                                     iterator, elementAttrs)
                     .getResult();
    Value isPresent =
        create<OptionalHasValueOp>(builder, location, scalar(DType::Bool), next).getResult();
    Operation *step =
        createControlFlow(builder, location, IfRegionOp::spec(), state.getTypes(), isPresent);
    SmallVector<Value> carried = {isPresent};
    llvm::append_range(carried, step->getResults());
    llvm::append_range(carried, captured);
    create<YieldOp>(builder, location, {}, carried);

    builder.setInsertionPointToEnd(&step->getRegion(0).front());
    SmallVector<Value> arguments(state);
    llvm::append_range(arguments, create<OptionalGetValueOp>(builder, location, elementTypes, next,
                                                             elementAttrs.front())
                                      ->getResults());
    llvm::append_range(arguments, captured);
    for (auto [argument, type] : llvm::zip(arguments, reducer.getArgumentTypes()))
      argument = castTo(type, argument, builder);
    auto call = func::CallOp::create(builder, location, reducer, arguments);
    for (StringRef name : {StringRef(kCompileDevice), StringRef("device")})
      if (Attribute value = op->getAttr(name))
        call->setAttr(name, value);
    create<YieldOp>(builder, location, {}, call.getResults());

    builder.setInsertionPointToEnd(&step->getRegion(1).front());
    create<YieldOp>(builder, location, {}, state);
  }

  ReduceDatasetOp op;
  FuncOp reducer;
  OpBuilder builder;
  Location location;
  ArrayRef<Type> elementTypes;
  SmallVector<NamedAttribute> elementAttrs;
};

struct DecomposeReduceDataset : impl::DecomposeReduceDatasetBase<DecomposeReduceDataset> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    getOperation().walk([&](ReduceDatasetOp op) {
      if (!op->hasAttr(kCompileDevice))
        return;
      auto reducer = symbols.lookupNearestSymbolFrom<FuncOp>(op, op.getF());
      if (!reducer || reducer.getNumResults() != op->getNumResults() ||
          op->getNumOperands() <= op->getNumResults() ||
          reducer.getNumArguments() < op->getNumOperands()) {
        op.emitError("its function must take the state, an element and the other arguments, and "
                     "give the state");
        return signalPassFailure();
      }
      ReduceLoop(op, reducer).replaceOp();
    });
  }
};

} // namespace

} // namespace skerry::compat
