#include "backends/xla/clustering/op_group.h"

namespace skerry::xla {

llvm::SetVector<Value> findInputs(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> inside;
  llvm::SetVector<Value> inputs;
  for (Operation *op : ops)
    op->walk([&](Operation *nested) {
      inside.insert(nested);
      inputs.insert_range(nested->getOperands());
    });
  inputs.remove_if([&](Value value) {
    return inside.contains(isa<OpResult>(value) ? value.getDefiningOp()
                                                : value.getParentBlock()->getParentOp());
  });
  return inputs;
}

SmallVector<Access> OpGroup::accessesOf(Operation *op) const {
  SmallVector<Access> found;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (onlyRunsRegions(nested))
      return isStateless(nested) ? WalkResult::skip() : WalkResult::advance();
    llvm::append_range(found, effects->accessesOf(nested));
    return WalkResult::skip();
  });
  return found;
}

void OpGroup::insert(Operation *op) {
  members.insert(op);
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      sources.insert(operand.getDefiningOp());
  });
  for (const Access &access : accessesOf(op)) {
    accesses.try_emplace(access.resource, access).first->second.isWrite |= access.isWrite;
    if (!access.isIsolated && (!strongest || access.isWrite))
      strongest = access;
  }
}

bool OpGroup::feeds(Operation *op) const {
  auto isResult = [&](Value operand) { return contains(operand.getDefiningOp()); };
  return op
      ->walk([&](Operation *nested) {
        return WalkResult(failure(llvm::any_of(nested->getOperands(), isResult)));
      })
      .wasInterrupted();
}

bool OpGroup::conflictsWith(Operation *op) const {
  return llvm::any_of(accessesOf(op), [&](const Access &access) {
    auto conflictsOn = [&](ResourceId resource) {
      auto own = accesses.find(resource);
      return own != accesses.end() && own->second.conflictsWith(access);
    };
    return conflictsOn(access.resource) || conflictsOn(kUnknownResource) ||
           (strongest && strongest->conflictsWith(access));
  });
}

/// Takes the longest run from the front of `members`.
static ArrayRef<Operation *> gatherRun(ArrayRef<Operation *> members, const SideEffects &effects) {
  OpGroup run(effects), followers(effects);
  SmallVector<Operation *> moved;
  size_t length = 0;
  for (Operation *op = members.front(); length < members.size(); op = op->getNextNode()) {
    if (op == members[length]) {
      if (followers.mustPrecede(op))
        break;
      run.insert(members[length++]);
    } else if (run.mustPrecede(op) || followers.mustPrecede(op)) {
      followers.insert(moved.emplace_back(op));
    }
  }
  Operation *last = members[length - 1];
  llvm::erase_if(moved, [&](Operation *op) { return last->isBeforeInBlock(op); });
  for (Operation *op : llvm::reverse(moved))
    op->moveAfter(last);
  return members.take_front(length);
}

SmallVector<SmallVector<Operation *>> gatherRuns(SmallVector<Operation *> members,
                                                 const SideEffects &effects) {
  llvm::sort(members,
             [](Operation *left, Operation *right) { return left->isBeforeInBlock(right); });
  SmallVector<SmallVector<Operation *>> runs;
  for (ArrayRef<Operation *> rest = members; !rest.empty();
       rest = rest.drop_front(runs.back().size()))
    runs.emplace_back(gatherRun(rest, effects));
  return runs;
}

} // namespace skerry::xla
