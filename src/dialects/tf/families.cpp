#include "dialects/tf/families.h"

namespace skerry::tf {

namespace {

struct Membership {
  Family family = Family::None;
  bool isXla = false;
  StringRef resourceForm; // the name of an op, in which "*" stands for the member's own
};

Membership findMembership(Operation *op) {
  static const llvm::StringMap<Membership> stated = [] {
    llvm::StringMap<Membership> table;
#include "dialects/tf/families.cpp.inc"
    return table;
  }();
  return stated.lookup(op->getName().getStringRef());
}

} // namespace

Family familyOf(Operation *op) { return findMembership(op).family; }

bool isXlaOp(Operation *op) { return findMembership(op).isXla; }

const OpSpec *findResourceForm(Operation *op, Family family) {
  Membership membership = findMembership(op);
  if (membership.family != family)
    return nullptr;
  auto [prefix, suffix] = membership.resourceForm.split('*');
  StringRef stem = membership.resourceForm.contains('*') ? op->getName().stripDialect() : "";
  return OpSpec::of(OperationName(("tf." + prefix + stem + suffix).str(), op->getContext()));
}

} // namespace skerry::tf
