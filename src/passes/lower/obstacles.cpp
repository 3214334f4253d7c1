#include "passes/lower/obstacles.h"

#include "dialects/node_names.h"
#include "dialects/tfl/builtin.h"
#include "passes/lower/lowering.h"
#include "support/text.h"

#include <map>

namespace skerry::lower {

/// The builtin ops and TensorFlow's keep their variables apart, and nothing can write a function.
static bool canBeFlex(Operation *op) {
  return op->getNumRegions() == 0 &&
         !isa<tf::VarHandleOp, tf::VariableV2Op, tf::PlaceholderOp>(op) &&
         llvm::none_of(op->getOperands(),
                       [](Value operand) { return operand.getDefiningOp<tfl::VarHandleOp>(); }) &&
         llvm::none_of(TableOp(op).getSpec().attrs,
                       [](const AttrSpec &attr) { return attr.kind == AttrKind::Func; });
}

/// Nothing if `op` can be written.
static std::optional<std::string> findReason(Operation *op, Allowances allowed) {
  if (tfl::isTflOp(op))
    return tfl::findRuntimeObstacle(TableOp(op));
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<tf::IfOp, tf::IfRegionOp, tf::WhileRegionOp>(op) ||
      (!tf::isTfOp(op) && op->hasTrait<OpTrait::ConstantLike>()))
    return std::nullopt;
  if (!op->isRegistered())
    return allowed.custom ? std::nullopt
                          : std::optional("it is a custom op, not one of TensorFlow's");
  if (allowed.flex && tf::isTfOp(op) && canBeFlex(op))
    return std::nullopt;
  return getLowerings().explain(op);
}

std::vector<Obstacle> findObstacles(ModuleOp module, Allowances allowed) {
  std::vector<Obstacle> obstacles;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  DenseSet<std::pair<Location, size_t>> counted; // one node may have become several ops
  for (auto function : module.getOps<FuncOp>()) {
    function.getBody().walk([&](Operation *op) {
      std::optional<std::string> reason = findReason(op, allowed);
      if (!reason)
        return;
      StringRef type = getNodeOpType(op->getLoc());
      std::string name = printable(type.empty() ? op->getName().getStringRef() : type);
      auto [position, isNew] = positions.try_emplace({name, *reason}, obstacles.size());
      if (isNew)
        obstacles.push_back({name, *reason, describePlace(op->getLoc()), !op->isRegistered(),
                             getQualifiedNodeName(op->getLoc())});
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
  auto isCustom = std::mem_fn(&Obstacle::isCustom);
  std::string advice = "Cut them off with --input or --output, or pin an input with --constant.";
  if (!llvm::all_of(obstacles, isCustom))
    advice += "\nOr add --allow-flex, and link TensorFlow's ops into the runtime.";
  if (llvm::any_of(obstacles, isCustom))
    advice += "\nOr add --allow-custom, and register kernels for the custom ops with the runtime.";
  if (obstacles.front().reason == Rules::kUnknownRank)
    advice = "Give the inputs' shapes with --input NAME=SHAPE.";
  return fail("these ops cannot be converted to TFLite's builtin ops:{0}\n{1}", list, advice);
}

} // namespace skerry::lower
