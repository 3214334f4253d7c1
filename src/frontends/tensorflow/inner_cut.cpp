#include "frontends/tensorflow/inner_cut.h"

#include "analysis/cut_plan.h"
#include "analysis/handle_flow.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_saved_model/signatures.h"
#include "dialects/tf_type/compatibility.h"
#include "frontends/tensorflow/inner_tensors.h"
#include "frontends/tensorflow/ports.h"
#include "support/text.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringSet.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry {
namespace {

using namespace tf_saved_model;

/// Whether `op` may write to a variable, to a table, or to other state that `needed` ops use.
bool changesNeededState(Operation *op, const DenseSet<Operation *> &needed) {
  auto isNeededState = [&](Value handle) {
    return isRefType(handle.getType()) ||
           (isResource(handle) &&
            (tf::findResource(handle) || needed.contains(handle.getDefiningOp())));
  };
  auto stopAtWrite = [&](Operation *inner) {
    bool hasEffects = inner->getNumRegions() == 0 && !inner->hasTrait<OpTrait::IsTerminator>() &&
                      !wouldOpBeTriviallyDead(inner);
    // In a region, a handle may have been passed in under another name.
    return WalkResult(failure(hasEffects && llvm::any_of(inner->getOperands(), [&](Value operand) {
                                return isNeededState(operand) ||
                                       (isResource(operand) && isa<BlockArgument>(operand));
                              })));
  };
  return llvm::any_of(findInputsOf(op), isNeededState) && op->walk(stopAtWrite).wasInterrupted();
}

/// Unlike the removal of dead code, this also takes the checks and readers that served what was cut
/// off.
void prune(Block &body) {
  DenseSet<Operation *> needed;
  auto require = [&](Operation *root) {
    for (SmallVector<Operation *> pending = {root}; !pending.empty();)
      if (Operation *op = pending.pop_back_val(); op && needed.insert(op).second)
        for (Value input : findInputsOf(op))
          pending.push_back(input.getDefiningOp());
  };
  require(body.getTerminator());
  for (Operation &op : llvm::reverse(body))
    if (!needed.contains(&op) && changesNeededState(&op, needed))
      require(&op);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (!needed.contains(&op))
      op.erase();
}

class SignatureCutter {
public:
  /// Adds the names that `function` has to `found`.
  SignatureCutter(FuncOp function, llvm::StringSet<> &found)
      : function(function), builder(function), tensors(function), names(TensorNames::of(function)),
        found(found) {}

  Error run(const InnerCut &cut) {
    if (!cut.outputs.empty())
      replaceOutputs(cut.outputs);
    unsigned ownInputs = function.getNumArguments();
    for (const InputChoice &input : cut.inputs)
      SKERRY_TRY(addInput(input));
    prune(function.front());
    if (function.getNumArguments() > ownInputs)
      eraseUnusedInputs(ownInputs);
    names.attachTo(function);
    return pinInputs(function, cut.inputs);
  }

private:
  DictionaryAttr makeKeyAttr(StringRef key) {
    return builder.getDictionaryAttr({{kIndexPath, builder.getStrArrayAttr(key)}});
  }

  void replaceOutputs(ArrayRef<std::string> wanted) {
    Operation *exit = function.front().getTerminator();
    llvm::StringMap<unsigned> positions;
    for (unsigned index : llvm::seq(function.getNumResults()))
      positions.try_emplace(getOutputKey(function, index), index);
    SmallVector<Value> values;
    SmallVector<StringRef> tensorNames;
    SmallVector<DictionaryAttr> attrs;
    for (StringRef name : wanted) {
      auto own = positions.find(name);
      Value value = own == positions.end() ? tensors.find(name) : exit->getOperand(own->second);
      if (!value)
        continue;
      found.insert(name);
      values.push_back(value);
      tensorNames.push_back(own == positions.end() ? name : names.outputs[own->second]);
      attrs.push_back(makeKeyAttr(name));
    }
    exit->setOperands(values);
    names.outputs = tensorNames;
    function.setType(builder.getFunctionType(function.getArgumentTypes(), exit->getOperandTypes()));
    function.setAllResultAttrs(attrs);
  }

  Error addInput(const InputChoice &input) {
    Value tensor = tensors.find(input.name);
    if (!tensor)
      return Error::success();
    found.insert(input.name);
    TensorType type =
        SKERRY_TRY(applyShape(input.name, cast<TensorType>(tensor.getType()), input.shape));
    unsigned index = function.getNumArguments();
    // This cannot fail on a `func.func`.
    (void)function.insertArgument(index, type, makeKeyAttr(input.name), tensor.getLoc());
    tensor.replaceAllUsesWith(function.getArgument(index));
    names.inputs.push_back(input.name);
    return Error::success();
  }

  /// Of the first `count`.
  void eraseUnusedInputs(unsigned count) {
    llvm::BitVector unused(function.getNumArguments());
    SmallVector<StringRef> kept;
    for (auto [index, name] : llvm::enumerate(names.inputs)) {
      unused[index] = index < count && function.getArgument(index).use_empty();
      if (!unused[index])
        kept.push_back(name);
    }
    (void)function.eraseArguments(unused);
    names.inputs = kept;
  }

  FuncOp function;
  Builder builder;
  InnerTensors tensors;
  TensorNames names;
  llvm::StringSet<> &found;
};

} // namespace

InnerCut InnerCut::select(const Selection &selection, NameTest isInnerInput,
                          NameTest isInnerOutput) {
  InnerCut cut;
  for (const InputChoice &input : selection.inputs)
    if (isInnerInput(input.name))
      cut.inputs.push_back(input);
  if (llvm::any_of(selection.outputs, isInnerOutput))
    cut.outputs = selection.outputs;
  return cut;
}

Error applyCut(ModuleOp module, const InnerCut &cut) {
  if (cut.empty())
    return Error::success();
  llvm::StringSet<> found;
  for (FuncOp function : findSignatures(module))
    SKERRY_TRY(SignatureCutter(function, found).run(cut));
  std::vector<std::string> names = cut.outputs;
  llvm::append_range(names, llvm::map_range(cut.inputs, std::mem_fn(&InputChoice::name)));
  for (const std::string &name : names)
    if (!found.contains(name))
      return fail("it cannot be cut at {0}, which is not one tensor outside all branches and loops"
                  "\nName another tensor, or add its function, as in NODE@FUNCTION.",
                  quote(name));
  return Error::success();
}

} // namespace skerry
