#include "analysis/access_order.h"

#include "dialects/tf_executor/islands.h"

namespace skerry {

bool Access::conflictsWith(const Access &other) const {
  bool isAnyUnknown = resource == kUnknownResource || other.resource == kUnknownResource;
  return (isWrite || other.isWrite) &&
         (resource == other.resource || (isAnyUnknown && !isIsolated && !other.isIsolated));
}

std::optional<ParallelIds> findParallelIds(Operation *op) {
  if (auto island = dyn_cast<tf_executor::IslandOp>(op))
    op = &island.getBody()->front();
  ParallelIds ids;
  auto text = op->getAttrOfType<StringAttr>(kParallelIds);
  if (!text || text.empty())
    return ids;
  auto isNumber = [](StringRef digits) {
    return !digits.empty() && llvm::all_of(digits, llvm::isDigit);
  };
  for (StringRef id : llvm::split(text, ',')) {
    auto [group, branch] = id.split(':');
    if (group.empty() || !llvm::isAlpha(group.front()) || !isNumber(group.drop_front()) ||
        !isNumber(branch))
      return std::nullopt;
    ids.emplace_back(group, branch);
  }
  return ids;
}

void AccessOrder::State::collectLast(Ops &last) const {
  for (const auto &[resource, history] : known)
    last.insert_range(history.reads.empty() ? history.writes : history.reads);
  last.insert_range(ArrayRef(unknownReads).drop_front(awaitedUnknownReads));
  if (known.empty() && unknownReads.empty())
    last.insert_range(barriers);
}

void AccessOrder::State::add(Operation *op, const Access &access, Ops &awaited) {
  if (access.resource == kUnknownResource && access.isWrite) {
    collectLast(awaited);
    *this = {.barriers = {op}, .isolated = std::move(isolated)};
    return;
  }
  // An op that has accessed a resource since the barrier already depends on the barrier.
  Ops nearer;
  if (access.resource == kUnknownResource) {
    for (const auto &[resource, history] : known)
      nearer.insert_range(history.writes);
    unknownReads.push_back(op);
  } else {
    History &history = (access.isIsolated ? isolated : known)[access.resource];
    nearer.insert_range(access.isWrite && !history.reads.empty() ? history.reads : history.writes);
    if (access.isWrite && !access.isIsolated) {
      nearer.insert_range(ArrayRef(unknownReads).drop_front(history.unknownReadsBefore));
      awaitedUnknownReads = unknownReads.size();
    }
    if (access.isWrite)
      history = {.writes = {op}, .unknownReadsBefore = unknownReads.size()};
    else
      history.reads.push_back(op);
  }
  awaited.insert_range(nearer);
  if (nearer.empty() && !access.isIsolated)
    awaited.insert_range(barriers);
}

/// What follows a group waits for the ends of all its branches.
void AccessOrder::joinInnermost() {
  Group group = groups.pop_back_val();
  group.otherBranches[group.branch] = std::move(state);
  state = {};
  Ops last;
  for (const auto &[name, branch] : group.otherBranches) {
    branch.collectLast(last);
    for (const auto &[resource, history] : branch.isolated)
      state.isolated[resource].writes.append(history.writes);
  }
  state.barriers.assign(last.begin(), last.end());
  for (auto &[resource, history] : state.isolated)
    history.writes = Ops(llvm::from_range, history.writes).takeVector();
}

void AccessOrder::enter(const ParallelIds &ids) {
  auto findBranch = [&](StringRef group) {
    const auto *id = llvm::find_if(ids, [&](const auto &id) { return id.first == group; });
    return id == ids.end() ? StringRef() : id->second;
  };
  size_t depth = 0;
  while (depth < groups.size() && findBranch(groups[depth].name) == groups[depth].branch)
    ++depth;
  bool changesBranch = depth < groups.size() && !findBranch(groups[depth].name).empty();
  while (groups.size() > depth + changesBranch)
    joinInnermost();
  if (changesBranch) {
    Group &group = groups.back();
    group.otherBranches[group.branch] = std::move(state);
    group.branch = findBranch(group.name);
    state = group.otherBranches.try_emplace(group.branch, group.before).first->second;
  }
  for (auto [name, branch] : ids)
    if (llvm::none_of(groups, [&](const Group &group) { return group.name == name; }))
      groups.push_back({name, branch, state});
}

AccessOrder::Ops AccessOrder::add(Operation *op, ArrayRef<Access> accesses) {
  enter(findParallelIds(op).value_or(ParallelIds()));
  Ops awaited;
  bool isBarrier = accesses.front().resource == kUnknownResource && accesses.front().isWrite;
  for (const Access &access : accesses)
    if (!isBarrier || &access == accesses.begin() || access.isIsolated)
      state.add(op, access, awaited);
  if (isa<tf_executor::FetchOp>(op))
    for (const auto &[resource, history] : state.isolated)
      awaited.insert_range(history.writes);
  awaited.remove(op);
  return awaited;
}

} // namespace skerry
