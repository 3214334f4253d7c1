// Turns TF1's reference variables into resource handles, with explicit reads and writes.
#include "prepare/variables/references_to_resources.h"

#include "dialects/tf/families.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_type/compatibility.h"
#include "prepare/passes.h"
#include "rewrite/rules.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_REFERENCESTORESOURCES
#include "prepare/passes.h.inc"

namespace {

using namespace tf;

/// Any op may take a reference as a value. Only one that asks for a reference can write to it.
bool asksForReference(OpOperand &use) {
  const OpSpec *spec = OpSpec::of(use.getOwner()->getName());
  return spec && use.getOperandNumber() < spec->operands.size() &&
         spec->operands[use.getOperandNumber()].isRef;
}

bool isUnconverted(OpOperand &use) {
  return asksForReference(use) && dtypeOf(use.get()) != DType::Resource;
}

/// Replaces `op`, all of whose references have become handles. An op that gave back its first
/// reference adds that result to `references`.
void convertWriter(Operation *op, const OpSpec &form,
                   SmallVectorImpl<std::pair<Value, Value>> &references) {
  if (op->getNumResults() == 1 && isRefType(op->getResult(0).getType()))
    references.emplace_back(op->getResult(0), op->getOperand(0));
  OperationState state(op->getLoc(), form.nameIn(op->getContext()), op->getOperands(), {});
  if (!form.results.empty())
    state.addTypes(op->getResultTypes());
  for (NamedAttribute attr : op->getAttrDictionary())
    if (form.findAttr(attr.getName()))
      state.attributes.push_back(attr);
  Operation *converted = OpBuilder(op).create(state);
  if (converted->getNumResults() != 0)
    op->replaceAllUsesWith(converted);
}

} // namespace

void convertReferences(FuncOp function) {
  SmallVector<std::pair<Value, Value>> references; // each with its variable's handle
  SmallVector<Operation *> replaced;
  function.walk([&](Operation *op) {
    if (!isa<VariableV2Op, VariableOp>(op))
      return;
    OpBuilder builder(op);
    auto handle =
        create<VarHandleOp>(builder, op->getLoc(), makeResourceType(getVariableType(op)), {});
    for (StringRef name : {"container", "shared_name"})
      handle->setAttr(name, TableOp(op).get<Attribute>(name));
    references.emplace_back(op->getResult(0), handle.getResult());
    replaced.push_back(op);
  });

  while (!references.empty()) {
    auto [reference, handle] = references.pop_back_val();
    for (OpOperand &use : llvm::make_early_inc_range(reference.getUses())) {
      Operation *user = use.getOwner();
      if (!asksForReference(use)) { // the variable is read when its user runs
        OpBuilder builder(user);
        use.set(create<ReadVariableOp>(builder, reference.getLoc(), getContentsType(handle), handle)
                    .getResult());
      } else if (isa<RefIdentityOp>(user)) {
        references.emplace_back(user->getResult(0), handle);
        replaced.push_back(user);
      } else if (const OpSpec *form = findResourceForm(user, Family::VariableReference)) {
        use.set(handle);
        if (llvm::none_of(user->getOpOperands(), isUnconverted)) {
          convertWriter(user, *form, references);
          replaced.push_back(user);
        }
      }
    }
  }
  for (Operation *op : llvm::reverse(replaced))
    if (op->use_empty())
      op->erase();
  updateResultTypes(function);
}

namespace {

struct ReferencesToResources : impl::ReferencesToResourcesBase<ReferencesToResources> {
  using Base::Base;

  void runOnOperation() override { convertReferences(getOperation()); }
};

} // namespace

} // namespace skerry::prepare
