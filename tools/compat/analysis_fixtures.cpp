#include "compat/analysis_fixtures.h"

#include "analysis/side_effects.h"
#include "backends/tfrt/written_resources.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/device_name.h"

#include "mlir/Pass/Pass.h"

namespace skerry::tools {

namespace {

void reportSideEffects(ModuleOp module) {
  SideEffects effects(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    DenseMap<Operation *, size_t> ids;
    function.walk([&](Operation *op) { ids.try_emplace(op, ids.size()); });
    auto report = [&](Operation *op, StringRef label, ArrayRef<Operation *> others) {
      auto numbers =
          llvm::map_range(others, [&](Operation *other) { return std::to_string(ids[other]); });
      emitRemark(op->getLoc()) << label << ": {" << llvm::join(numbers, ",") << "}";
    };
    function.walk([&](Operation *op) {
      emitRemark(op->getLoc()) << "ID: " << ids[op];
      if (!effects.predecessorsOf(op).empty())
        report(op, "Predecessors", effects.predecessorsOf(op));
      if (!effects.successorsOf(op).empty())
        report(op, "Successors", effects.successorsOf(op));
      if (isa<func::ReturnOp>(op))
        report(op, "Sinks", effects.sinksOf(*op->getBlock()));
    });
  }
}

void reportAliases(ModuleOp module) {
  ResourceAliases aliases;
  for (FuncOp function : module.getOps<FuncOp>()) {
    SmallVector<std::tuple<Value, Operation *, std::string>> handles;
    function.walk([&](Operation *op) {
      for (Region &region : op->getRegions())
        for (BlockArgument argument : llvm::make_filter_range(region.getArguments(), isResource))
          handles.emplace_back(argument, op,
                               formatted("Region #{0}, Arg #{1}", region.getRegionNumber(),
                                         argument.getArgNumber()));
      for (OpResult result : llvm::make_filter_range(op->getResults(), isResource))
        handles.emplace_back(result, op, formatted("Result #{0}", result.getResultNumber()));
    });
    for (auto [id, entry] : llvm::enumerate(handles)) {
      auto &[handle, op, role] = entry;
      SmallVector<std::string> others;
      for (auto [otherId, other] : llvm::enumerate(handles))
        if (aliases.mayAlias(handle, std::get<Value>(other)))
          others.push_back(std::to_string(otherId));
      emitRemark(op->getLoc()) << role << ", ID " << id << " : "
                               << (aliases.isUnknown(handle) ? "Unknown"
                                                             : llvm::join(others, ", "));
    }
  }
}

void reportWrites(ModuleOp module) {
  tfrt::WrittenResources resources(module);
  module.walk([&](tf::VarHandleOp variable) {
    emitRemark(variable.getLoc()) << formatted(
        "device: \"{0}\", container: \"{1}\", shared_name: \"{2}\", is_potentially_written: {3}",
        tf_device::deviceOf(variable), variable.getContainer(), variable.getSharedName(),
        resources.mayChange(variable.getResult()));
  });
}

template <void (*Report)(ModuleOp)>
struct Reporter : PassWrapper<Reporter<Report>, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Reporter)

  Reporter(StringRef flag, StringRef summary) : flag(flag), summary(summary) {}
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }
  void runOnOperation() override { Report(this->getOperation()); }

  StringRef flag, summary;
};

template <void (*Report)(ModuleOp)>
void addReporter(StringRef flag, StringRef summary) {
  registerPass([=] { return std::make_unique<Reporter<Report>>(flag, summary); });
}

} // namespace

void registerAnalysisFixtures() {
  addReporter<reportSideEffects>("tf-test-side-effect-analysis", "Report which ops wait for which");
  addReporter<reportAliases>("tf-test-resource-alias-analysis",
                             "Report which handles may be the same resource");
  addReporter<reportWrites>("tf-resource-analyzer-test", "Report which variables may be written");
  OpEffects::declare("tf._InternalTestMustExecuteTrait_", {.mustExecute = true});
  OpEffects::declare("tf._InternalTestNonResourceValueSideEffects_",
                     {.channel = {{"InternalTest", {}, /*isWritten=*/true}}});
}

} // namespace skerry::tools
