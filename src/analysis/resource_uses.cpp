#include "analysis/resource_uses.h"

#include "dialects/tf/ops.h"

namespace skerry {

ResourceUses::ResourceUses(Value handle) {
  for (SmallVector<Value> pending = {handle}; !pending.empty();) {
    for (Operation *user : pending.pop_back_val().getUsers()) {
      if (isa<tf::IdentityOp, tf::CastOp>(user)) {
        aliases.push_back(user);
        pending.push_back(user->getResult(0));
      } else if (isa<tf::ReadVariableOp, tf::ResourceGatherOp, tf::ResourceGatherNdOp,
                     tf::VariableShapeOp, tf::VarIsInitializedOp>(user)) {
        reads.push_back(user);
      } else {
        mayWrite = true;
      }
    }
  }
}

} // namespace skerry
