#include "dialects/table/table_op.h"

#include "dialects/tf_type/types.h"

#include "llvm/ADT/StringExtras.h"
#include "mlir/AsmParser/AsmParser.h"

namespace skerry {

Attribute AttrSpec::parseDefault(MLIRContext *context) const {
  return defaultValue.empty() ? Attribute() : parseAttribute(defaultValue, context);
}

RegisteredOperationName OpSpec::nameIn(MLIRContext *context) const {
  std::optional<RegisteredOperationName> registered =
      RegisteredOperationName::lookup(id(), context);
  if (!registered)
    llvm::report_fatal_error("the dialect of " + name + " is not loaded");
  return *registered;
}

std::optional<unsigned> OpSpec::findAttr(StringRef attrName) const {
  for (auto [slot, attr] : llvm::enumerate(attrs))
    if (attr.name == attrName)
      return slot;
  return std::nullopt;
}

TableOp TableOp::create(const OpSpec &spec, Location location, TypeRange results,
                        ValueRange operands, ArrayRef<Attribute> attrs,
                        DictionaryAttr discardable) {
  MLIRContext *context = location.getContext();
  unsigned regions = spec.regionCount == OpSpec::kAnyRegions ? 0 : spec.regionCount;
  return TableOp(Operation::create(location, spec.nameIn(context), results, operands,
                                   discardable ? discardable : DictionaryAttr::get(context),
                                   const_cast<Attribute *>(attrs.data()), {}, regions));
}

using Sizes = SmallVector<int64_t, 8>;

/// How many of `total` values belong to each of `args`; nothing if they cannot be divided so.
static std::optional<Sizes> groupSizes(Operation *op, ArrayRef<ArgSpec> args, int64_t total,
                                       StringRef segmentsAttr) {
  int64_t lists = llvm::count_if(args, [](const ArgSpec &arg) { return arg.isVariadic(); });
  int64_t listSize = lists ? (total - std::ssize(args) + lists) / lists : 0;
  auto segments = lists > 1 ? op->getAttrOfType<DenseI32ArrayAttr>(segmentsAttr) : nullptr;
  if (segments && segments.size() != std::ssize(args))
    return std::nullopt;
  Sizes sizes;
  for (auto [index, arg] : llvm::enumerate(args))
    sizes.push_back(!arg.isVariadic() ? 1 : segments ? segments[index] : listSize);
  // IR may also spell out the attributes that list the types, as a GraphDef does.
  if (lists > 1 && !segments)
    for (auto [size, arg] : llvm::zip(sizes, args))
      if (auto types =
              arg.arity == Arity::Listed ? op->getAttrOfType<ArrayAttr>(arg.typeVariable) : nullptr)
        size = std::ssize(types);
  if (llvm::sum_of(sizes) != total || llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  return sizes;
}

static std::optional<Sizes> operandSizes(TableOp op) {
  return groupSizes(op, op.getSpec().operands, op->getNumOperands(), "operandSegmentSizes");
}

static std::optional<Sizes> resultSizes(TableOp op) {
  return groupSizes(op, op.getSpec().results, op->getNumResults(), "resultSegmentSizes");
}

template <typename Range>
static Range groupOf(Range values, const std::optional<Sizes> &sizes, unsigned index) {
  assert(sizes && "the op has not been verified");
  return values.slice(llvm::sum_of(ArrayRef(*sizes).take_front(index)), (*sizes)[index]);
}

OperandRange TableOp::getOperandGroup(unsigned index) {
  return groupOf((*this)->getOperands(), operandSizes(*this), index);
}

ResultRange TableOp::getResultGroup(unsigned index) {
  return groupOf((*this)->getResults(), resultSizes(*this), index);
}

static bool isOfKind(Attribute attr, const AttrSpec &spec) {
  switch (spec.kind) {
  case AttrKind::Any:
    return spec.choices.empty() || attr.getAbstractAttribute().getName().ends_with(spec.choices);
  case AttrKind::Bool:
    return isa<BoolAttr>(attr);
  case AttrKind::Int:
  case AttrKind::Int32:
    return isa<IntegerAttr>(attr) &&
           cast<IntegerAttr>(attr).getValue().isSignedIntN(spec.kind == AttrKind::Int ? 64 : 32);
  case AttrKind::Float:
    return isa<FloatAttr>(attr);
  case AttrKind::String:
    return isa<StringAttr>(attr) &&
           (spec.choices.empty() ||
            llvm::is_contained(llvm::split(spec.choices, '|'), cast<StringAttr>(attr).getValue()));
  case AttrKind::Type:
    return isa<TypeAttr>(attr);
  case AttrKind::Shape:
    return isa<tf_type::ShapeAttr>(attr);
  case AttrKind::Tensor:
    return isa<ElementsAttr>(attr);
  case AttrKind::Func:
    return isa<SymbolRefAttr>(attr);
  case AttrKind::Unit:
    return isa<UnitAttr>(attr);
  case AttrKind::Segments:
    return isa<DenseI32ArrayAttr>(attr);
  }
  llvm_unreachable("all kinds are handled");
}

static LogicalResult verifyAttr(TableOp op, const AttrSpec &spec, Attribute attr) {
  if (!attr) {
    if (spec.isOptional || !spec.defaultValue.empty())
      return success();
    return op.emitOpError("lacks the attribute '") << spec.name << "'";
  }
  auto fits = [&](Attribute item) { return isOfKind(item, spec); };
  if (spec.isList ? isa<ArrayAttr>(attr) && llvm::all_of(cast<ArrayAttr>(attr), fits) : fits(attr))
    return success();
  InFlightDiagnostic error = op.emitOpError("has an invalid value for '") << spec.name << "'";
  return spec.choices.empty() ? error : error << ", which is one of " << spec.choices;
}

namespace {

/// Checks the types of an op's values, and remembers what each type variable stands for.
class TypeChecker {
public:
  // A `tfl` op's types are the runtime's limits, which `tfl-runtime-verify` checks.
  TypeChecker(TableOp op, bool isNode)
      : op(op), isNode(isNode), checksElements(op->getName().getDialectNamespace() == "tf") {}

  LogicalResult check(ArrayRef<ArgSpec> args, ArrayRef<int64_t> sizes, ValueRange values) {
    for (auto [arg, size] : llvm::zip(args, sizes)) {
      if (size == 0 && !arg.mayBeEmpty && (isNode || !op.getSpec().has(OpSpec::MayBeEmpty)))
        return op.emitOpError("needs at least one value for '") << arg.name << "'";
      for (Value value : values.take_front(size))
        if (!fits(arg, value.getType()) ||
            (checksElements && !isNode && !hasAllowedRank(arg, value)))
          return op.emitOpError("cannot have ") << value.getType() << " for '" << arg.name << "'";
      values = values.drop_front(size);
    }
    return success();
  }

private:
  static bool takesAnyValue(const ArgSpec &arg) {
    return arg.arity == Arity::Listed && arg.mayBeEmpty;
  }

  bool fits(const ArgSpec &arg, Type type) {
    if (!isa<TensorType>(type))
      return takesAnyValue(arg) && (!checksElements || op.getSpec().has(OpSpec::Terminator))
                 ? true
                 : isa<NoneType>(type) && (arg.arity == Arity::Optional || takesAnyValue(arg));
    if (!checksElements)
      return true;
    std::optional<DType> dtype = toDType(type);
    if (!arg.types.empty() && (!dtype || !arg.types.contains(*dtype)))
      return false;
    if (arg.typeVariable.empty() || arg.arity == Arity::Listed ||
        (!isNode && op.getSpec().has(OpSpec::MixesTypes)))
      return true;
    for (auto [variable, bound] : bindings)
      if (variable == arg.typeVariable)
        return bound == dtype;
    bindings.emplace_back(arg.typeVariable, dtype);
    return true;
  }

  TableOp op;
  bool isNode, checksElements;
  SmallVector<std::pair<StringRef, std::optional<DType>>, 4> bindings;
};

} // namespace

bool hasAllowedRank(const ArgSpec &arg, Value value) {
  return !isRanked(value) || (rankOf(value) >= arg.minRank && rankOf(value) <= arg.maxRank);
}

LogicalResult verifyAgainstSpec(TableOp op, bool isNode) {
  const OpSpec &spec = op.getSpec();
  const auto *slots = op->getPropertiesStorage().as<const Attribute *>();
  for (auto [slot, attr] : llvm::enumerate(spec.attrs))
    if (failed(verifyAttr(op, attr, slots[slot])))
      return failure();
  if (spec.regionCount != OpSpec::kAnyRegions && spec.regionCount != op->getNumRegions())
    return op.emitOpError("needs ") << unsigned{spec.regionCount} << " regions";

  std::optional<Sizes> operands = operandSizes(op), results = resultSizes(op);
  if (!operands)
    return op.emitOpError("cannot have ") << op->getNumOperands() << " operands";
  if (!results)
    return op.emitOpError("cannot have ") << op->getNumResults() << " results";
  TypeChecker checker(op, isNode);
  return success(succeeded(checker.check(spec.operands, *operands, op->getOperands())) &&
                 succeeded(checker.check(spec.results, *results, op->getResults())));
}

} // namespace skerry
