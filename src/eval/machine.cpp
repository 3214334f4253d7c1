#include "eval/machine.h"

#include "dialects/node_names.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/model_attributes.h"
#include "dialects/tfl/versions.h"
#include "reference/builtins.h"
#include "support/text.h"

#include "llvm/Support/SaveAndRestore.h"

namespace skerry::eval {

using namespace tf_saved_model;

/// Of calls and regions. It keeps a model that recurses without end from overflowing the stack.
constexpr int kDeepestNesting = 500;

Program::Program(FuncOp function, bool isExpansion) : function(function), isExpansion(isExpansion) {
  // A value lives until the last op of its own block that uses it, however deep inside.
  auto findLastUse = [&](Block &block, Value value) {
    Operation *last = value.getDefiningOp();
    for (Operation *user : value.getUsers())
      if (Operation *outer = block.findAncestorOpInBlock(*user);
          outer && (!last || last->isBeforeInBlock(outer)))
        last = outer;
    if (last)
      dying[last].push_back(value);
  };
  function->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      findLastUse(*block, argument);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        findLastUse(*block, result);
  });
}

void Frame::dropValuesAfter(Operation *op) {
  if (auto dying = program.dying.find(op); dying != program.dying.end())
    for (Value value : dying->second)
      values.erase(value);
}

Error locate(Operation *op, Error error) {
  std::string message = toString(std::move(error));
  return fail("{0}: {1}{2}", describePlace(op->getLoc()), message,
              StringRef(message).contains('\n') ? ""
                                                : "\nCheck the shapes and values of the inputs.");
}

std::unique_ptr<Machine> Machine::fork() const {
  auto copy = std::make_unique<Machine>(module, InterpreterHooks());
  copy->state.isInitialized = true;
  copy->programs = programs; // which a second run along the same line no longer changes
  return copy;
}

Expected<Tensors> Machine::enter(FuncOp function, ArrayRef<Tensor> inputs) {
  if (!std::exchange(state.isInitialized, true))
    for (auto session : module.getOps<SessionInitializerOp>())
      for (auto name : session.getInitializers().getAsRange<FlatSymbolRefAttr>())
        SKERRY_TRY(enter(symbols.lookup<FuncOp>(name.getAttr()), {}));

  if (function.isExternal() || inputs.size() != getFedArguments(function).size())
    return fail("{0} cannot run on {1}", quote(function.getName()),
                countOf(inputs.size(), "input"));
  Tensors arguments;
  for (BlockArgument argument : function.getArguments()) {
    if (Operation *source = lookupBoundInput(function, argument.getArgNumber(), symbols)) {
      arguments.push_back(SKERRY_TRY(readBoundInput(argument, source)));
      continue;
    }
    Tensor input = inputs.consume_front();
    if (input.dtype() == DType::String) // a variable or a table may keep them
      input = Tensor::generate<StringRef>(
          input.shape(), [&](int64_t i) { return strings.save(input.values<StringRef>()[i]); });
    arguments.push_back(input);
  }
  return call(function, function.getName(), std::move(arguments));
}

Expected<Tensor> Machine::readBoundInput(BlockArgument argument, Operation *source) {
  if (auto asset = dyn_cast<AssetOp>(source))
    return Tensor::scalar(asset.getFilename());
  auto global = cast<GlobalTensorOp>(source);
  if (dtypeOf(argument) == DType::Resource)
    return findVariable(global.getSymName());
  if (std::optional<Tensor> value = toTensor(global.getValueAttr()))
    return *value;
  return locate(source, fail("it has no value\nExport the model again."));
}

Tensor Machine::findVariable(StringRef name) {
  auto found = state.variables.find(name);
  if (found == state.variables.end()) {
    auto global = symbols.lookup<GlobalTensorOp>(name);
    found = state.variables
                .try_emplace(name, makeVariable(toTensor(global ? global.getValueAttr() : nullptr)))
                .first;
  }
  return found->second;
}

Expected<Tensors> Machine::call(Operation *caller, StringRef callee, Tensors arguments) {
  auto function = symbols.lookup<FuncOp>(callee);
  if (!function || function.isExternal())
    return locate(caller, fail("the model does not define {0}\nExport it again.", quote(callee)));
  std::shared_ptr<Program> &program = programs[function];
  if (!program)
    program = std::make_shared<Program>(function);
  return runProgram(*program, std::move(arguments));
}

Expected<Tensors> Machine::runProgram(Program &program, Tensors arguments) {
  Frame frame(program);
  return runRegion(frame, program.function.getBody(), std::move(arguments));
}

Error Machine::bind(Frame &frame, ValueRange values, Tensors tensors) const {
  // Control edges have no values, and nothing waits for them, since ops run in order.
  auto data = llvm::make_filter_range(
      values, [](Value value) { return isa<TensorType, NoneType>(value.getType()); });
  if (llvm::range_size(data) != tensors.size())
    return fail("{0} values stand in place of {1}\nExport the model again.", tensors.size(),
                llvm::range_size(data));
  for (auto [value, tensor] : llvm::zip(data, tensors)) {
    if (toDType(value.getType()) && tensor.dtype() != storedTypeOf(value))
      return fail("a tensor of {0} stands in place of {1}\nExport the model again.",
                  nameOf(tensor.dtype()), describeType(value.getType()));
    if (hooks.observe && !frame.program.isExpansion && !tfl::isOmitted(value) && !isConstant(value))
      hooks.observe(value, tensor);
    frame.values.insert_or_assign(value, std::move(tensor));
  }
  return Error::success();
}

Expected<Tensors> Machine::takeOperands(Frame &frame, Operation *op) const {
  Tensors operands;
  for (Value operand : op->getOperands()) {
    if (auto found = frame.values.find(operand); found != frame.values.end())
      operands.push_back(found->second);
    else if (isa<TensorType>(operand.getType()))
      return locate(op, fail("it uses a value before that is computed\nExport the model again."));
  }
  // An op that holds the only handle of a list changes it in place.
  if (op->getNumRegions() == 0)
    frame.dropValuesAfter(op);
  return operands;
}

Expected<Tensors> Machine::runRegion(Frame &frame, Region &region, Tensors arguments) {
  llvm::SaveAndRestore nesting(depth, depth + 1);
  if (depth > kDeepestNesting)
    return locate(region.getParentOp(), fail("calls nest more than {0} deep", kDeepestNesting));
  if (!region.hasOneBlock() || !region.front().mightHaveTerminator())
    return locate(region.getParentOp(),
                  fail("skerry runs no branches between blocks\nUse tf.If and tf.While."));
  if (Error error = bind(frame, region.getArguments(), std::move(arguments)))
    return locate(region.getParentOp(), std::move(error));
  for (Operation &op : region.front().without_terminator()) {
    if (hooks.isCancelled && hooks.isCancelled())
      return fail("the run was cancelled");
    if (Error error = bind(frame, op.getResults(), SKERRY_TRY(runOp(frame, &op))))
      return locate(&op, std::move(error));
    frame.dropValuesAfter(&op);
  }
  if (hooks.isCancelled && hooks.isCancelled()) // a loop may have no ops at all
    return fail("the run was cancelled");
  return takeOperands(frame, &region.front().back());
}

Expected<Tensors> Machine::runOp(Frame &frame, Operation *op) {
  if (Error error = tfl::checkVersionIsKnown(op))
    return locate(op, std::move(error));
  Tensors operands = SKERRY_TRY(takeOperands(frame, op));
  const DenseMap<Value, Tensor> &constants = frame.program.constants;
  if (op->getNumResults() > 0 && constants.contains(op->getResult(0)))
    return Tensors(
        llvm::map_range(op->getResults(), [&](Value result) { return constants.at(result); }));
  if (std::optional<Expected<Tensors>> results = runControlFlow(*this, frame, op, operands))
    return std::move(*results);
  bool isWatched = hooks.onStep && !frame.program.isExpansion && op->getNumResults() > 0;
  Tensors watched = isWatched ? operands : Tensors();
  Expected<Tensors> results = runLeaf(frame.program, op, std::move(operands));
  if (results && isWatched && !constants.contains(op->getResult(0)))
    hooks.onStep(op, watched, *results);
  if (results || frame.program.isExpansion)
    return results;
  return locate(op, results.takeError());
}

static std::optional<Tensors> readConstant(Operation *op) {
  if (!op->hasTrait<OpTrait::ConstantLike>())
    return std::nullopt;
  Value result = op->getResult(0);
  if (tfl::isOmitted(result))
    return Tensors{reference::makeOmitted()};
  std::optional<Tensor> value = toTensor(op->getAttr("value"));
  if (!value || !toDType(result.getType()) ||
      sizeOf(value->dtype()) != sizeOf(storedTypeOf(result)) ||
      (value->dtype() == DType::String) != (dtypeOf(result) == DType::String))
    return std::nullopt;
  return Tensors{value->reinterpreted(storedTypeOf(result))};
}

Tensor Machine::loadConstant(const Tensor &constant) {
  StorageRef &proxy = proxies[constant.storage().get()];
  if (!proxy)
    proxy = proxyStorage(constant.storage());
  return {constant.dtype(), constant.shape(), proxy};
}

static const Effects &allEffects() {
  static const Effects all = [] {
    Effects table;
    addRandomEffects(table);
    addTableEffects(table);
    addVariableEffects(table);
    return table;
  }();
  return all;
}

Expected<Tensors> Machine::runLeaf(Program &program, Operation *op, Tensors operands) {
  if (auto effect = allEffects().find(op); !effect.empty()) {
    SmallVector<DType, 1> types(llvm::map_range(op->getResults(), storedTypeOf));
    return effect.front()(TableOp(op), {{op, operands, types, /*isFolding=*/false}, *this});
  }

  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  SmallVector<OpOperand *, 2> states;
  for (auto [use, operand] : llvm::zip(op->getOpOperands(), operands)) {
    if (builtin && builtin->isState(use)) {
      if (!op->hasAttr(tfl::kResetsState) && !use.get().getDefiningOp<tfl::BroadcastToOp>())
        operand = state.recurrent.try_emplace(&use, operand).first->second;
      states.push_back(&use);
    }
  }
  std::optional<Tensors> results = readConstant(op);
  if (results)
    results->front() = loadConstant(results->front());
  else
    results = SKERRY_TRY(evaluate(op, operands));
  if (!results)
    return runExpanded(program, op, std::move(operands));

  for (OpOperand *use : llvm::reverse(states))
    state.recurrent.insert_or_assign(use, results->pop_back_val());
  if (states.empty() && results->size() == op->getNumResults() &&
      llvm::all_of(op->getOperands(),
                   [&](Value operand) { return program.constants.contains(operand); }))
    for (auto [value, tensor] : llvm::zip(op->getResults(), *results))
      program.constants.try_emplace(value, tensor);
  else
    for (const Tensor &tensor : *results)
      largestByteSize = std::max(largestByteSize, tensor.byteSize());
  return std::move(*results);
}

Expected<Tensors> Machine::runExpanded(Program &program, Operation *op, Tensors operands) {
  if (program.isExpansion || !isa<TableOp>(op) || !tf::isTfOp(op) || op->getNumRegions() > 0) {
    auto custom = dyn_cast<tfl::CustomOp>(op);
    return fail(
        "skerry cannot run {0}{1}\nChoose outputs that do not need it, or use another runtime.",
        custom ? "the custom op " + quote(custom.getCustomCode())
               : op->getName().getStringRef().str(),
        operands.empty() ? "" : " on " + nameOf(operands.front().dtype()).str());
  }
  std::unique_ptr<Expansion> &expansion = program.expansions[op];
  if (!expansion || !expansion->fits(op, operands))
    expansion = SKERRY_TRY(Expansion::create(op, operands));
  return runProgram(expansion->program, std::move(operands));
}

} // namespace skerry::eval
