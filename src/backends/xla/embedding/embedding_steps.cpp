#include "backends/xla/embedding/embedding_steps.h"

#include "dialects/tf_device/attributes.h"
#include "prepare/variables/signatures.h"

#include "mlir/IR/IRMapping.h"

namespace skerry::xla {

FuncOp createFunction(StringRef name, Location location, SymbolTable &symbols) {
  auto function = FuncOp::create(location, name, FunctionType::get(location.getContext(), {}, {}));
  function.setPrivate();
  function.addEntryBlock();
  symbols.insert(function);
  return function;
}

void finishFunction(FuncOp function, ValueRange results) {
  OpBuilder builder = OpBuilder::atBlockEnd(&function.front());
  func::ReturnOp::create(builder, function.getLoc(), results);
  prepare::updateSignature(function);
}

Steps::Steps(EmbeddingLoop &loop, SymbolTable &symbols, OpBuilder builder, ValueRange arguments)
    : builder(builder), loop(loop), symbols(symbols) {
  for (auto [argument, value] : llvm::zip(loop.block().getArguments(), arguments))
    define({0, argument}, value);
}

StepValue Steps::resolve(StepValue value) {
  auto &[step, inBody] = value;
  for (; step > 0 && isa<BlockArgument>(inBody); --step)
    inBody = loop.block().getTerminator()->getOperand(cast<BlockArgument>(inBody).getArgNumber());
  return value;
}

SmallVector<Value> Steps::argumentsOf(int step) {
  return llvm::map_to_vector(loop.block().getArguments(),
                             [&](Value argument) { return lookup({step, argument}); });
}

ResultRange Steps::call(FuncOp function, ValueRange arguments) {
  Attribute none = builder.getStringAttr("");
  return tf::create<tf::StatefulPartitionedCallOp>(builder, loop.loop.getLoc(),
                                                   function.getResultTypes(), arguments,
                                                   {{"f", SymbolRefAttr::get(function)},
                                                    {"config", none},
                                                    {"config_proto", none},
                                                    {"executor_type", none}})
      ->getResults();
}

/// Each copy of a stage is a cluster of its own, even after its function is inlined.
static void renameCluster(Operation *copy, StringRef before, const Twine &after) {
  copy->walk([&](Operation *op) {
    op->removeAttr(kEmbeddingMark);
    for (StringRef name : {tf_device::kReplicationInfo, tf_device::kCompilationStatus})
      if (op->hasAttr(name) && tf_device::findString(op, name) == before)
        op->setAttr(name, StringAttr::get(op->getContext(), after));
  });
}

void Steps::run(StringRef name, ArrayRef<Work> work) {
  FuncOp function = createFunction(name, loop.loop.getLoc(), symbols);
  OpBuilder inside = OpBuilder::atBlockEnd(&function.front());
  DenseMap<StepValue, Value> local;
  SmallVector<Value> operands, results;
  SmallVector<StepValue> outputs;
  auto bringIn = [&](StepValue key) {
    Value &value = local[resolve(key)];
    if (!value) {
      operands.push_back(lookup(key));
      value = function.front().addArgument(operands.back().getType(), key.second.getLoc());
    }
    return value;
  };

  for (auto [index, item] : llvm::enumerate(work)) {
    IRMapping copies;
    for (Operation *op : loop.opsOf(item.stage)) {
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          if (operand.getParentBlock() == &loop.block() && !copies.contains(operand))
            copies.map(operand, bringIn({item.step, operand}));
      });
      renameCluster(inside.clone(*op, copies), loop.clusterName,
                    loop.clusterName + "_" + function.getName() + "_" + Twine(index));
    }
    for (Value output : loop.outputsOf(item.stage)) {
      outputs.emplace_back(item.step, output);
      results.push_back(local[outputs.back()] = copies.lookup(output));
    }
  }
  finishFunction(function, results);
  for (auto [output, result] : llvm::zip(outputs, call(function, operands)))
    define(output, result);
}

} // namespace skerry::xla
