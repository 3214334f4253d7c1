// Presents a row of a table to MLIR as a registered op. Its properties are one attribute slot for
// each entry of `OpSpec::attrs`.
#include "dialects/table/hooks.h"
#include "dialects/table/interfaces.h"
#include "dialects/table/short_form.h"
#include "dialects/table/table_op.h"

#include <mutex>

namespace skerry {
namespace {

/// A trait that only table ops claim.
struct IsFromTable {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IsFromTable)
};

class RegisteredRow final : public OperationName::Impl {
public:
  RegisteredRow(const OpSpec &spec, Dialect &dialect)
      : Impl(spec.name, &dialect, spec.id(), {}), spec(spec) {
    addInterfaces(spec, interfaceMap);
    if (spec.has(OpSpec::ShortForm)) {
      hooks.parse = parseShortForm;
      hooks.print = printShortForm;
    }
  }

  static RegisteredRow &of(OperationName name) {
    return *static_cast<RegisteredRow *>(static_cast<Impl *>(name.getAsOpaquePointer()));
  }

  Attribute getDefault(unsigned slot) {
    std::call_once(parseDefaults, [&] {
      for (const AttrSpec &attr : spec.attrs)
        defaults.push_back(attr.parseDefault(dialect->getContext()));
    });
    return defaults[slot];
  }

  bool hasTrait(TypeID trait) override {
    return trait == TypeID::get<IsFromTable>() ||
           (spec.has(OpSpec::Constant) && trait == TypeID::get<OpTrait::ConstantLike>()) ||
           (spec.has(OpSpec::Terminator) && trait == TypeID::get<OpTrait::IsTerminator>()) ||
           (spec.has(OpSpec::Commutative) && trait == TypeID::get<OpTrait::IsCommutative>()) ||
           (spec.has(OpSpec::RegionEffects) &&
            trait == TypeID::get<OpTrait::HasRecursiveMemoryEffects>());
  }

  /// All other folding comes from the evaluator, through the dialect's fold interface.
  LogicalResult foldHook(Operation *op, ArrayRef<Attribute>,
                         SmallVectorImpl<OpFoldResult> &results) override {
    if (!spec.has(OpSpec::Constant))
      return failure();
    results.push_back(op->getAttr("value"));
    return success();
  }

  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override {}

  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    if (hooks.parse)
      return hooks.parse;
    return [](OpAsmParser &parser, OperationState &) -> ParseResult {
      return parser.emitError(parser.getNameLoc(), "has no short form; put its name in quotes");
    };
  }

  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) override {
    if (hooks.print)
      hooks.print(op, printer);
    else
      printer.printGenericOp(op);
  }

  LogicalResult verifyInvariants(Operation *op) override {
    if (failed(verifyAgainstSpec(TableOp(op), /*isNode=*/false)))
      return failure();
    for (const auto &check : hooks.checks)
      if (Error error = check(TableOp(op)))
        return reportInvalid(op, std::move(error));
    return success();
  }
  LogicalResult verifyRegionInvariants(Operation *) override { return success(); }
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    function_ref<InFlightDiagnostic()>) override {
    return success();
  }

  /// An empty slot still counts as inherent: that is what moves `{a = 1}` into `<{a = 1}>`.
  std::optional<Attribute> getInherentAttr(Operation *op, StringRef attrName) override {
    std::optional<unsigned> slot = spec.findAttr(attrName);
    return slot ? std::optional(slotsOf(op)[*slot]) : std::nullopt;
  }

  void setInherentAttr(Operation *op, StringAttr attrName, Attribute value) override {
    if (std::optional<unsigned> slot = spec.findAttr(attrName))
      slotsOf(op)[*slot] = value;
  }

  void populateInherentAttrs(Operation *op, NamedAttrList &attrs) override {
    for (auto [attr, value] : llvm::zip(spec.attrs, slotsOf(op)))
      if (value)
        attrs.append(attr.name, value);
  }

  Attribute getPropertiesAsAttr(Operation *op) override {
    NamedAttrList attrs;
    populateInherentAttrs(op, attrs);
    return attrs.empty() ? Attribute() : attrs.getDictionary(op->getContext());
  }

  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties storage, Attribute given,
                                      function_ref<InFlightDiagnostic()> emitError) override {
    auto attrs = dyn_cast<DictionaryAttr>(given);
    if (!attrs)
      return emitError() << "expected a dictionary of properties";
    for (auto [attr, slot] : llvm::zip(spec.attrs, slotsOf(storage)))
      slot = attrs.get(attr.name);
    return success();
  }

  int getOpPropertyByteSize() override {
    return static_cast<int>(spec.attrs.size() * sizeof(Attribute));
  }

  void initProperties(OperationName, OpaqueProperties storage, OpaqueProperties init) override {
    if (init)
      copyProperties(storage, init);
    else
      llvm::fill(slotsOf(storage), Attribute());
  }

  void copyProperties(OpaqueProperties target, OpaqueProperties source) override {
    llvm::copy(slotsOf(source), slotsOf(target).begin());
  }

  bool compareProperties(OpaqueProperties left, OpaqueProperties right) override {
    return slotsOf(left) == slotsOf(right);
  }

  llvm::hash_code hashProperties(OpaqueProperties storage) override {
    return llvm::hash_combine_range(slotsOf(storage));
  }

  // Defaults stay absent, so that an op prints as it was written.
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}

  OpHooks hooks;

private:
  MutableArrayRef<Attribute> slotsOf(OpaqueProperties storage) const {
    return {storage.as<Attribute *>(), spec.attrs.size()};
  }
  MutableArrayRef<Attribute> slotsOf(Operation *op) const {
    return slotsOf(op->getPropertiesStorage());
  }

  const OpSpec &spec;
  std::once_flag parseDefaults;
  std::vector<Attribute> defaults;
};

} // namespace

const OpSpec *OpSpec::of(OperationName name) {
  if (!name.hasTrait(TypeID::get<IsFromTable>()))
    return nullptr;
  return static_cast<const OpSpec *>(name.getTypeID().getAsOpaquePointer());
}

Attribute OpSpec::getDefault(MLIRContext *context, unsigned slot) const {
  return RegisteredRow::of(nameIn(context)).getDefault(slot);
}

Attribute TableOp::getAttrOrDefault(unsigned slot) {
  Attribute attr = (*this)->getPropertiesStorage().as<const Attribute *>()[slot];
  return attr ? attr : RegisteredRow::of((*this)->getName()).getDefault(slot);
}

OpHooks &OpHooks::of(OperationName name) { return RegisteredRow::of(name).hooks; }

void addTableOps(Dialect &dialect, ArrayRef<OpSpec> table) {
  for (const OpSpec &spec : table)
    RegisteredOperationName::insert(std::make_unique<RegisteredRow>(spec, dialect), {});
}

} // namespace skerry
