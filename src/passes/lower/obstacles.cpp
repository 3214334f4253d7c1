#include "passes/lower/obstacles.h"

#include "dialects/node_names.h"
#include "dialects/tfl/builtin.h"
#include "passes/lower/lowering.h"
#include "support/text.h"

#include <map>

namespace skerry::lower {

/// Nothing if `op` can be written.
static std::optional<std::string> findReason(Operation *op) {
  if (tfl::isTflOp(op))
    return tfl::findRuntimeObstacle(TableOp(op));
  if (!tf::isTfOp(op) &&
      (op->hasTrait<OpTrait::ConstantLike>() || op->hasTrait<OpTrait::IsTerminator>()))
    return std::nullopt;
  return op->isRegistered() ? getLowerings().explain(op)
                            : "it is a custom op, not one of TensorFlow's";
}

std::vector<Obstacle> findObstacles(ModuleOp module) {
  std::vector<Obstacle> obstacles;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  DenseSet<std::pair<Location, size_t>> counted; // one node may have become several ops
  for (auto function : module.getOps<FuncOp>()) {
    function.getBody().walk([&](Operation *op) {
      std::optional<std::string> reason = findReason(op);
      if (!reason)
        return;
      StringRef type = getNodeOpType(op->getLoc());
      std::string name = printable(type.empty() ? op->getName().getStringRef() : type);
      auto [position, isNew] = positions.try_emplace({name, *reason}, obstacles.size());
      if (isNew)
        obstacles.push_back({name, *reason, describePlace(op->getLoc())});
      obstacles[position->second].count += counted.insert({op->getLoc(), position->second}).second;
    });
  }
  // An op that we do not know hides the shapes after it, which is no fault of the ops there.
  auto lacksRank = [](const Obstacle &obstacle) { return obstacle.reason == Rules::kUnknownRank; };
  if (!llvm::all_of(obstacles, lacksRank))
    llvm::erase_if(obstacles, lacksRank);
  return obstacles;
}

Error refuse(ArrayRef<Obstacle> obstacles) {
  std::string list;
  for (const Obstacle &obstacle : obstacles)
    list += formatted("\n  {0} ({1}, {2} {3}){4}{5}", obstacle.opType, obstacle.count,
                      obstacle.count == 1 ? "at" : "first at", obstacle.place,
                      obstacle.reason.empty() ? "" : ": ", obstacle.reason);
  bool lacksRank = obstacles.front().reason == Rules::kUnknownRank;
  return fail("these ops cannot be converted to TFLite's builtin ops:{0}\n{1}", list,
              lacksRank
                  ? "Give the inputs' shapes with --input NAME=SHAPE."
                  : "Leave them out with --input and --output, or replace them in the model.");
}

} // namespace skerry::lower
