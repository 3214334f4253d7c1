#include "compat/describe.h"

#include "backends/tflite/legalize/lowering.h"
#include "compat/pipelines/registration.h"
#include "dialects/tfl/builtin.h"

#include "llvm/Support/JSON.h"
#include "mlir/Pass/PassRegistry.h"

namespace skerry::tools {

namespace json = llvm::json;

static StringRef withoutDialect(const OpSpec &spec) { return spec.name.split('.').second; }

/// The element types that the kernel takes for `T`.
static json::Array listTypes(const OpSpec &spec) {
  json::Array names;
  for (const ArgSpec &arg : llvm::concat<const ArgSpec>(spec.operands, spec.results)) {
    if (arg.typeVariable.empty())
      continue;
    for (DType dtype : kAllDTypes)
      if (arg.types.contains(dtype))
        names.push_back(nameOf(dtype));
    break;
  }
  return names;
}

static json::Object describeBuiltin(const OpSpec &spec, const tfl::Builtin &builtin) {
  json::Object row{{"name", tflite::EnumNameBuiltinOperator(builtin.code)},
                   {"types", listTypes(spec)},
                   {"runtime", builtin.versions.front().runtime}};
  if (builtin.minRank > 0)
    row["min_rank"] = builtin.minRank;
  if (builtin.maxRank != kMaxRank)
    row["max_rank"] = builtin.maxRank;
  if (builtin.maxBroadcastRank != kMaxRank)
    row["max_broadcast_rank"] = builtin.maxBroadcastRank;
  return row;
}

static size_t countRules(const Rules &rules, const OpSpec &spec) {
  return rules.find(&spec).size() + rules.anyRank.find(&spec).size();
}

static void describeOps() {
  json::Array builtins, ops;
  for (const OpSpec &spec : tfl::kOps)
    if (const tfl::Builtin *builtin = tfl::Builtin::of(spec))
      builtins.push_back(describeBuiltin(spec, *builtin));

  const legalize::Lowerings &rules = legalize::getFamilies();
  legalize::Lowerings workarounds; // these alone convert no op
  legalize::addRuntimeLimitRules(workarounds);
  for (const OpSpec &spec : tf::kOps) {
    bool isDecomposed = countRules(rules.decompose, spec) > countRules(workarounds.decompose, spec);
    bool isTuned = countRules(rules.tune, spec) > countRules(workarounds.tune, spec);
    if (!isDecomposed && !isTuned && countRules(rules.legalize, spec) == 0)
      continue;
    json::Object row{{"name", withoutDialect(spec)}, {"decomposed", isDecomposed}};
    if (const OpSpec *builtin = tfl::findBuiltinFor(spec))
      row["builtin"] = tflite::EnumNameBuiltinOperator(tfl::Builtin::of(*builtin)->code);
    ops.push_back(std::move(row));
  }
  llvm::outs() << json::Object{{"builtins", std::move(builtins)}, {"ops", std::move(ops)}} << '\n';
}

bool describeIfAsked(ArrayRef<StringRef> arguments) {
  if (arguments.size() == 1 && arguments[0] == "--describe-ops") {
    describeOps();
    return true;
  }
  if (arguments.empty() || arguments[0] != "--describe-passes")
    return false;
  if (arguments.size() == 1) {
    for (const PassFamily &family : getPassFamilies())
      llvm::outs() << family.title << '\n';
    return true;
  }
  for (const PassFamily &family : getPassFamilies())
    if (arguments.size() == 2 && family.title == arguments[1]) {
      family.registerPasses(); // MLIR can only print all that are registered
      printRegisteredPasses();
      return true;
    }
  return false;
}

} // namespace skerry::tools
