#include "dialects/table/interfaces.h"

#include "dialects/table/hooks.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, Effects &) const {}
};

struct OnlyReads : MemoryEffectOpInterface::FallbackModel<OnlyReads> {
  void getEffects(Operation *, Effects &effects) const {
    effects.emplace_back(MemoryEffects::Read::get());
  }
};

struct Speculatable : ConditionallySpeculatable::FallbackModel<Speculatable> {
  Speculation::Speculatability getSpeculatability(Operation *) const {
    return Speculation::Speculatable;
  }
};

struct Bytecode : BytecodeOpInterface::FallbackModel<Bytecode> {
  static LogicalResult readProperties(DialectBytecodeReader &reader, OperationState &state) {
    return reader.readOptionalAttribute(state.propertiesAttr);
  }
  void writeProperties(Operation *op, DialectBytecodeWriter &writer) const {
    writer.writeOptionalAttribute(op->getPropertiesAsAttribute());
  }
};

/// A constant prints as `%cst`, and several results by the names in the op's row.
struct NamedResults : OpAsmOpInterface::FallbackModel<NamedResults> {
  void getAsmResultNames(Operation *op, OpAsmSetValueNameFn setName) const {
    TableOp named(op);
    for (auto [index, result] : llvm::enumerate(named.getSpec().results))
      if (ResultRange group = named.getResultGroup(index); !group.empty())
        setName(group.front(), named.getSpec().has(OpSpec::Constant) ? "cst" : result.name);
  }
  void getAsmBlockArgumentNames(Operation *, Region &, OpAsmSetValueNameFn) const {}
  void getAsmBlockNames(Operation *, OpAsmSetBlockNameFn) const {}
  static StringRef getDefaultDialect() { return ""; }
};

/// The edge that follows the results of the op inside.
struct NamedControl : OpAsmOpInterface::FallbackModel<NamedControl> {
  void getAsmResultNames(Operation *op, OpAsmSetValueNameFn setName) const {
    if (op->getNumResults() > 1)
      setName(op->getResult(0), "outputs");
    if (op->getNumResults() > 0)
      setName(op->getResults().back(), "control");
  }
  void getAsmBlockArgumentNames(Operation *, Region &, OpAsmSetValueNameFn) const {}
  void getAsmBlockNames(Operation *, OpAsmSetBlockNameFn) const {}
  static StringRef getDefaultDialect() { return ""; }
};

struct NoArgumentAttrs : ArgAndResultAttrsOpInterface::FallbackModel<NoArgumentAttrs> {
  ArrayAttr getArgAttrsAttr(Operation *) const { return {}; }
  ArrayAttr getResAttrsAttr(Operation *) const { return {}; }
  void setArgAttrsAttr(Operation *, ArrayAttr) const {}
  void setResAttrsAttr(Operation *, ArrayAttr) const {}
  Attribute removeArgAttrsAttr(Operation *) const { return {}; }
  Attribute removeResAttrsAttr(Operation *) const { return {}; }
};

struct Call : CallOpInterface::FallbackModel<Call> {
  CallInterfaceCallable getCallableForCallee(Operation *op) const {
    return op->getAttrOfType<SymbolRefAttr>("f");
  }
  void setCalleeFromCallable(Operation *op, CallInterfaceCallable callee) const {
    op->setAttr("f", cast<SymbolRefAttr>(callee));
  }
  OperandRange getArgOperands(Operation *op) const { return op->getOperands(); }
  MutableOperandRange getArgOperandsMutable(Operation *op) const { return {op}; }
  Operation *resolveCallableInTable(Operation *op, SymbolTableCollection *symbols) const {
    return call_interface_impl::resolveCallable(cast<CallOpInterface>(op), symbols);
  }
  Operation *resolveCallable(Operation *op) const { return resolveCallableInTable(op, nullptr); }
};

struct RefersToFunctions : SymbolUserOpInterface::FallbackModel<RefersToFunctions> {
  LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &symbols) const {
    const auto &check = OpHooks::of(op->getName()).checkCallees;
    return check ? reportInvalid(op, check(TableOp(op), symbols)) : success();
  }
};

struct Loop : LoopLikeOpInterface::ExternalModel<Loop, TableOp> {
  SmallVector<Region *> getLoopRegions(Operation *op) const {
    return SmallVector<Region *>(llvm::make_pointer_range(op->getRegions()));
  }
};

} // namespace

void addInterfaces(const OpSpec &spec, mlir::detail::InterfaceMap &interfaces) {
  if (!spec.attrs.empty())
    interfaces.insertModels<Bytecode>();
  if (spec.has(OpSpec::Call))
    interfaces.insertModels<NoArgumentAttrs, Call>();
  if (spec.name == "tf.Const" || spec.results.size() > 1)
    interfaces.insertModels<NamedResults>();
  if (spec.name == "tfl.control_node")
    interfaces.insertModels<NamedControl>();

  if (llvm::any_of(spec.attrs, [](const AttrSpec &attr) { return attr.kind == AttrKind::Func; }))
    interfaces.insertModels<RefersToFunctions>();
  if (spec.has(OpSpec::Loop))
    interfaces.insertModels<Loop>();
  // Without the interface, MLIR assumes every effect.
  if (spec.has(OpSpec::Removable))
    interfaces.insertModels<OnlyReads>();
  else if (!spec.has(OpSpec::Stateful))
    interfaces.insertModels<NoEffects, Speculatable>();
}

} // namespace skerry
