#include "backends/tflite/legalize/obstacles.h"

#include "backends/tflite/legalize/lowering.h"
#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/builtin.h"
#include "support/text.h"
#include "targets/target.h"

#include <map>

namespace skerry::legalize {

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
    return Target::of(op).findObstacle(TableOp(op));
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

static bool usesList(Operation *op) {
  auto isList = [](Value value) { return toDType(value.getType()) == DType::Variant; };
  return llvm::any_of(op->getOperands(), isList) || llvm::any_of(op->getResults(), isList);
}

namespace {

/// The values that lack a rank because an input does. An op that cannot be converted hides ranks
/// too, but that is no fault of the ops behind it.
class UnknownRanks {
public:
  bool reach(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) { return contains(operand); });
  }

  /// Ops come in the order of a walk, which has those in a region before the op that holds it.
  void passThrough(Operation *op) {
    if (!reach(op))
      return;
    Operation *owner = op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op;
    values.insert_range(llvm::make_filter_range(owner->getResults(), std::not_fn(isRanked)));
  }

private:
  bool contains(Value value) const {
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return values.contains(value);
    Operation *owner = argument.getOwner()->getParentOp();
    return !isRanked(value) &&
           (!tf::isLoop(owner) || contains(owner->getOperand(argument.getArgNumber())));
  }

  DenseSet<Value> values;
};

/// Groups ops by their nodes' type and their reason.
class ObstacleList {
public:
  void add(Operation *op, Obstacle::Kind kind, const std::string &reason) {
    StringRef type = getNodeOpType(op->getLoc());
    std::string name = printable(type.empty() ? op->getName().getStringRef() : type);
    auto [position, isNew] = positions.try_emplace({name, reason}, obstacles.size());
    if (isNew)
      obstacles.push_back({kind, name, reason});
    if (counted.insert({op->getLoc(), position->second}).second)
      obstacles[position->second].nodes.push_back(op->getLoc());
  }

  std::vector<Obstacle> obstacles;

private:
  std::map<std::pair<std::string, std::string>, size_t> positions;
  DenseSet<std::pair<Location, size_t>> counted; // one node may have become several ops
};

} // namespace

std::vector<Obstacle> findObstacles(ModuleOp module, Allowances allowed,
                                    function_ref<bool(Operation *)> isKnown) {
  ObstacleList causes, consequences;
  UnknownRanks fromInputs;
  SmallVector<Operation *> listOps;
  bool hasKnown = false, listsLackRanks = false;
  for (auto function : module.getOps<FuncOp>()) {
    function.getBody().walk([&](Operation *op) {
      std::optional<std::string> reason = findReason(op, allowed);
      if (isKnown && isKnown(op)) {
        hasKnown = true;
      } else if (!reason) {
        fromInputs.passThrough(op);
      } else if (*reason == Rules::kUnknownRank) {
        (fromInputs.reach(op) ? causes : consequences)
            .add(op, Obstacle::Kind::UnknownRank, *reason);
        fromInputs.passThrough(op);
      } else if (reason->empty() && usesList(op)) {
        listOps.push_back(op);
        listsLackRanks |= fromInputs.reach(op);
      } else {
        causes.add(op, op->isRegistered() ? Obstacle::Kind::Unsupported : Obstacle::Kind::Custom,
                   *reason);
      }
    });
  }
  // One element of unknown rank keeps all ops on its list from being lowered.
  for (Operation *op : listOps)
    causes.add(op, listsLackRanks ? Obstacle::Kind::UnknownRank : Obstacle::Kind::Unsupported,
               listsLackRanks ? "the rank of a list's elements is unknown" : "");
  return causes.obstacles.empty() && !hasKnown ? consequences.obstacles : causes.obstacles;
}

} // namespace skerry::legalize
