// Outlines the regions of control flow into functions, which is the form that a GraphDef has.
// Captured values become arguments.
#include "backends/tensorflow/graph/passes.h"
#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/compatibility.h"
#include "prepare/control_flow/conversion.h"
#include "rewrite/outline.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_REGIONSTOFUNCTIONAL
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf;

/// A region that does nothing but call a function.
struct PlainCall {
  FlatSymbolRefAttr callee;
  SmallVector<Value> arguments;

  static std::optional<PlainCall> of(Region &region, bool isCondition = false) {
    Operation *last = yieldOf(region);
    if (isCondition && isa_and_present<ToBoolOp>(last->getPrevNode()) &&
        last->getOperand(0) == last->getPrevNode()->getResult(0))
      last = last->getPrevNode();
    auto call = dyn_cast_if_present<func::CallOp>(last->getPrevNode());
    auto changesOnlyShape = [](Operation &op) {
      return isa<CastOp>(op) && areCastCompatible(op.getOperandTypes(), op.getResultTypes());
    };
    if (!call || !llvm::equal(call.getResults(), last->getOperands()) ||
        !std::all_of(region.front().begin(), call->getIterator(), changesOnlyShape))
      return std::nullopt;
    PlainCall plain = {call.getCalleeAttr()};
    for (Value argument : call.getOperands()) {
      while (argument.getDefiningOp() && argument.getParentRegion() == &region)
        argument = argument.getDefiningOp()->getOperand(0);
      plain.arguments.push_back(argument);
    }
    return plain;
  }

  /// The function, if `region` only passes its own arguments on to one.
  static FlatSymbolRefAttr findForwarded(Region &region, bool isCondition = false) {
    std::optional<PlainCall> call = of(region, isCondition);
    return call && llvm::equal(call->arguments, region.getArguments()) ? call->callee : nullptr;
  }
};

void replace(Operation *op, const OpSpec &spec, ValueRange operands, TypeRange results,
             NamedAttrList attrs) {
  // XLA treats what a region captures as constants where it can, and should go on doing so.
  if (isControlFlow(op))
    attrs.set("_xla_propagate_compile_time_consts", BoolAttr::get(op->getContext(), true));
  OperationState state(op->getLoc(), spec.nameIn(op->getContext()), operands, results, attrs);
  op->replaceAllUsesWith(OpBuilder(op).create(state)->getResults().take_front(op->getNumResults()));
  op->erase();
}

class Converter {
public:
  explicit Converter(ModuleOp module) : module(module), symbols(module) {}

  void convertIf(Operation *op) {
    std::optional<PlainCall> then = PlainCall::of(op->getRegion(0)),
                             otherwise = PlainCall::of(op->getRegion(1));
    NamedAttrList attrs(prepare::getExecutionAttrs(op));
    SmallVector<Value> operands;
    if (then && otherwise && then->arguments == otherwise->arguments) {
      operands = then->arguments;
      attrs.append("then_branch", then->callee);
      attrs.append("else_branch", otherwise->callee);
    } else {
      operands = prepare(op);
      std::string stem = makeStem(op);
      for (auto [branch, role] : llvm::zip(op->getRegions(), std::array{"then", "else"})) {
        auto given = op->getAttrOfType<StringAttr>(formatted("_{0}_func_name", role));
        attrs.append(
            formatted("{0}_branch", role),
            outline(branch,
                    given && !given.empty() ? given.str() : formatted("{0}_{1}", stem, role),
                    operands));
      }
    }
    auto toBool = op->getOperand(0).getDefiningOp<ToBoolOp>(); // which If does by itself
    operands.insert(operands.begin(), toBool ? toBool.getOperand(0) : op->getOperand(0));
    replace(op, IfOp::spec(), operands, op->getResultTypes(), attrs);
    if (toBool && toBool->use_empty())
      toBool.erase();
  }

  void convertCase(Operation *op) {
    SmallVector<Value> operands = prepare(op);
    std::string stem = makeStem(op);
    SmallVector<Attribute> branches;
    for (Region &branch : op->getRegions())
      branches.push_back(
          outline(branch, formatted("{0}_branch{1}", stem, branches.size()), operands));
    NamedAttrList attrs(prepare::getExecutionAttrs(op));
    attrs.append("branches", ArrayAttr::get(op->getContext(), branches));
    operands.insert(operands.begin(), op->getOperand(0));
    replace(op, CaseOp::spec(), operands, op->getResultTypes(), attrs);
  }

  void convertLoop(Operation *op) {
    Operation *test = yieldOf(conditionOf(op));
    test->eraseOperands(1, test->getNumOperands() - 1);
    FlatSymbolRefAttr condition = PlainCall::findForwarded(conditionOf(op), /*isCondition=*/true),
                      body = PlainCall::findForwarded(bodyOf(op));
    SmallVector<Value> operands(op->getOperands());
    SmallVector<Type> results(op->getResultTypes());
    if (!condition || !body) {
      SmallVector<Value> captures = prepare(op);
      operands.append(captures);
      llvm::append_range(results, ValueRange(captures).getTypes());
      yieldOf(bodyOf(op))->insertOperands(op->getNumResults(), captures);
      std::string stem = makeStem(op);
      condition = outline(conditionOf(op), stem + "_cond", captures);
      body = outline(bodyOf(op), stem + "_body", captures);
    }
    NamedAttrList attrs(prepare::getExecutionAttrs(op));
    attrs.append("cond", condition);
    attrs.append("body", body);
    replace(op, WhileOp::spec(), operands, results, attrs);
  }

  LogicalResult convertGenerator(Operation *op) {
    if (!llvm::all_of(op->getRegions(), [](Region &region) { return region.hasOneBlock(); }) ||
        !prepare(op).empty())
      return op->emitError("each region of a generator has to be one block that captures only "
                           "constants\nPass other values as operands.");
    NamedAttrList attrs(op->getAttrDictionary());
    std::string stem = makeStem(op);
    for (auto [region, role] :
         llvm::zip(op->getRegions(), std::array{"init", "next", "finalize"})) {
      FlatSymbolRefAttr callee = PlainCall::findForwarded(region);
      attrs.append(formatted("{0}_func", role),
                   callee ? callee : outline(region, formatted("{0}_{1}", stem, role), {}));
    }
    replace(op, GeneratorDatasetOp::spec(), op->getOperands(), op->getResultTypes(), attrs);
    return success();
  }

private:
  /// Returns what the functions for the regions of `op` will need as further arguments.
  static SmallVector<Value> prepare(Operation *op) {
    llvm::for_each(op->getRegions(), copyConstantsInto);
    return findCaptures(op->getRegions());
  }

  /// The start of the names of the functions for `op`.
  std::string makeStem(Operation *op) {
    StringRef node = getNodeName(op->getLoc());
    std::string stem = (node.empty() ? op->getName().getStringRef() : node).str();
    unsigned earlier = stemUses[stem]++;
    return earlier ? stem + std::to_string(earlier) : stem;
  }

  FlatSymbolRefAttr outline(Region &region, StringRef name, ValueRange captures) {
    return FlatSymbolRefAttr::get(
        symbols.insert(outlineRegion(region, name, captures), module.begin()));
  }

  ModuleOp module;
  SymbolTable symbols;
  llvm::StringMap<unsigned> stemUses;
};

struct RegionsToFunctional : impl::RegionsToFunctionalBase<RegionsToFunctional> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops; // the inner ones first
    for (FuncOp function : getOperation().getOps<FuncOp>())
      function.walk([&](Operation *op) {
        if (isControlFlow(op) || isa<GeneratorDatasetRegionOp>(op))
          ops.push_back(op);
      });
    Converter converter(getOperation());
    for (Operation *op : ops) {
      if (isa<IfRegionOp>(op))
        converter.convertIf(op);
      else if (isa<CaseRegionOp>(op))
        converter.convertCase(op);
      else if (isLoop(op))
        converter.convertLoop(op);
      else if (failed(converter.convertGenerator(op)))
        return signalPassFailure();
    }
  }
};

} // namespace

} // namespace skerry::tensorflow
