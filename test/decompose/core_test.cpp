// What the core promises, and how the interpreter runs the ops outside it.
#include "decompose/core.h"
#include "eval/interpreter.h"
#include "reference/kernels.h"

#include <gtest/gtest.h>

namespace skerry {
namespace {

TEST(Core, EachComputationHasAShapeRuleAndAKernel) {
  ASSERT_FALSE(decompose::getCoreComputations().empty());
  for (const OpSpec *spec : decompose::getCoreComputations()) {
    EXPECT_TRUE(hasShapeRule(*spec)) << spec->name.str();
    EXPECT_TRUE(reference::hasKernel(*spec)) << spec->name.str();
  }
}

TEST(Core, TheInterpreterDecomposesAnOpWithoutAKernel) {
  ASSERT_FALSE(reference::hasKernel(tf::L2LossOp::spec()));
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, tf::TfDialect>();
  OpBuilder builder(&context);
  Location location = builder.getUnknownLoc();
  Type vector = RankedTensorType::get({3}, builder.getF32Type());
  Type scalar = RankedTensorType::get({}, builder.getF32Type());

  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  builder.setInsertionPointToStart(module->getBody());
  auto function =
      FuncOp::create(builder, location, "main", builder.getFunctionType(vector, scalar));
  builder.setInsertionPointToStart(function.addEntryBlock());
  auto loss = tf::create<tf::L2LossOp>(builder, location, scalar, function.getArguments());
  func::ReturnOp::create(builder, location, loss->getResults());

  Expected<Tensors> results = Interpreter(*module).run(function, Tensor::vector<float>({1, 2, 3}));
  ASSERT_TRUE(static_cast<bool>(results)) << toString(results.takeError());
  EXPECT_EQ(results->front().values<float>().front(), 7);
}

} // namespace
} // namespace skerry
