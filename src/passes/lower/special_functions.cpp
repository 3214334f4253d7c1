#include "passes/lower/lowering.h"
#include "passes/simplify/decompose/decompositions.h"

namespace skerry::lower {

static Outcome atan2(tf::Atan2Op op, Emitter &e) {
  return e.become<tfl::Atan2Op>(
      {e.broadcastWith(op.getY(), op.getX()), e.broadcastWith(op.getX(), op.getY())});
}

void addSpecialFunctionRules(Lowerings &rules) {
  rules.decompose.anyRank.append(simplify::getSpecialFunctions());
  rules.legalize.anyRank.add(atan2);
}

} // namespace skerry::lower
