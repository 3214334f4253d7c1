#include "api/compile.h"
#include "dialects/ir.h"
#include "mutations.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"

namespace skerry::fuzz {

namespace {

class Mutation {
public:
  Mutation(ModuleOp module, Random &random) : random(random) {
    module.walk([&](Operation *each) {
      ops.push_back(each);
      llvm::append_range(values, each->getResults());
      for (Region &region : each->getRegions())
        llvm::append_range(values, region.getArguments());
    });
    op = random.among(ops);
  }

  void apply() {
    static constexpr std::array kChanges = {&Mutation::changeType,      &Mutation::changeType,
                                            &Mutation::changeOperand,   &Mutation::changeAttribute,
                                            &Mutation::changeAttribute, &Mutation::changeOp};
    if (!values.empty())
      (this->*random.among(kChanges))();
  }

private:
  void changeSize(int64_t &size) {
    int64_t other = random.integer(size);
    size = other < 0 ? kDynamicDim : other;
  }

  Type otherType(Type type) {
    static constexpr std::array kOdd = {"none", "f32",           "index",   "i4",          "i7",
                                        "si32", "memref<2xf32>", "tuple<>", "complex<f16>"};
    static Memory<Type> memory;
    Type other = random.oneIn(8) ? parseType(random.among(kOdd), type.getContext())
                                 : memory.trade(random.among(values).getType(), random);
    auto tensor = dyn_cast<TensorType>(type);
    if (!tensor || random.oneIn(6))
      return other;
    if (Type element = getElementTypeOrSelf(other);
        random.oneIn(3) && TensorType::isValidElementType(element))
      return tensor.clone(element);
    if (random.oneIn(6))
      return UnrankedTensorType::get(tensor.getElementType());
    Shape shape(tensor.hasRank() ? tensor.getShape() : ArrayRef<int64_t>());
    if (shape.empty() || random.oneIn(5))
      shape.push_back(1);
    else if (random.oneIn(4))
      shape.pop_back();
    else
      changeSize(random.among(shape));
    return tensor.clone(shape);
  }

  void changeType() {
    Value chosen = random.among(values);
    Type old = chosen.getType(), type = otherType(old);
    bool isEverywhere = random.oneIn(2);
    for (Value value : values)
      if (isEverywhere ? value.getType() == old : value == chosen)
        value.setType(type);
  }

  void changeOperand() {
    if (op->getNumOperands() == 0)
      return changeType();
    unsigned index = random.below(op->getNumOperands());
    SmallVector<Value> visible(op->getBlock()->getArguments());
    for (Operation &earlier : llvm::make_range(op->getBlock()->begin(), op->getIterator()))
      llvm::append_range(visible, earlier.getResults());
    if (visible.empty() || random.oneIn(8))
      op->eraseOperand(index);
    else if (random.oneIn(8))
      op->insertOperands(index, random.among(visible));
    else
      op->setOperand(index, random.among(visible));
  }

  Attribute otherValue(Attribute old) {
    if (auto integer = dyn_cast<IntegerAttr>(old)) {
      const APInt &value = integer.getValue();
      APInt other(64, random.integer(value.trySExtValue().value_or(0)));
      return IntegerAttr::get(integer.getType(), other.sextOrTrunc(value.getBitWidth()));
    }
    if (auto real = dyn_cast<FloatAttr>(old))
      return FloatAttr::get(real.getType(), random.real());
    if (auto list = dyn_cast<ArrayAttr>(old); list && !list.empty()) {
      SmallVector<Attribute> items(list.getValue());
      if (Attribute &item = random.among(items); random.oneIn(4))
        items.erase(&item);
      else
        item = otherValue(item);
      return ArrayAttr::get(old.getContext(), items);
    }
    if (auto dense = dyn_cast<DenseIntElementsAttr>(old); dense && !dense.empty()) {
      if (dense.size() > 1000)
        return old;
      SmallVector<Attribute> items(dense.getValues<Attribute>());
      Attribute &item = random.among(items);
      item = otherValue(item);
      return DenseElementsAttr::get(dense.getType(), items);
    }
    if (auto type = dyn_cast<TypeAttr>(old))
      return TypeAttr::get(otherType(type.getValue()));
    return old;
  }

  void changeAttribute() {
    static Memory<NamedAttribute> memory;
    ArrayRef<NamedAttribute> attrs = op->getAttrDictionary().getValue();
    if (attrs.empty())
      return changeOperand();
    NamedAttribute attr = random.among(attrs), other = memory.trade(attr, random);
    Attribute value = otherValue(attr.getValue());
    if (random.oneIn(8))
      op->removeAttr(attr.getName());
    else if (random.oneIn(8))
      op->setAttr(other.getName(), other.getValue());
    else
      op->setAttr(attr.getName(), value == attr.getValue() ? other.getValue() : value);
  }

  /// Removes the op, or makes it another with as many operands.
  void changeOp() {
    static DenseMap<unsigned, Memory<std::pair<OperationName, DictionaryAttr>>> memories;
    if (!op->getBlock())
      return;
    if (op->use_empty() && random.oneIn(2))
      return op->erase();
    auto [name, attrs] =
        memories[op->getNumOperands()].trade({op->getName(), op->getAttrDictionary()}, random);
    OperationState state(op->getLoc(), name, op->getOperands(), op->getResultTypes(),
                         attrs.getValue());
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    op->replaceAllUsesWith(OpBuilder(op).create(state));
    op->erase();
  }

  Random &random;
  std::vector<Operation *> ops;
  std::vector<Value> values;
  Operation *op;
};

} // namespace

void mutateMlir(std::string &text, Random &random) {
  static const std::unique_ptr<MLIRContext> context = createContext();
  ScopedDiagnosticHandler silence(context.get(), [](Diagnostic &) {});
  context->loadAllAvailableDialects();
  OwningOpRef<ModuleOp> module;
  if (!random.oneIn(4))
    module = parseSourceString<ModuleOp>(text, {context.get(), /*verifyAfterParse=*/false});
  if (!module)
    return mutateText(text, random);

  Mutation(*module, random).apply();
  module->walk([](FuncOp function) {
    if (function->getNumRegions() == 1 && !function.empty() && !function.front().empty())
      function.setFunctionTypeAttr(
          TypeAttr::get(FunctionType::get(context.get(), function.front().getArgumentTypes(),
                                          function.front().back().getOperandTypes())));
  });
  text.clear();
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().printGenericOpForm());
}

} // namespace skerry::fuzz
