// ATAN2, which does not broadcast.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

static Outcome atan2(tf::Atan2Op op, Emitter &e) {
  return e.become<tfl::Atan2Op>(
      {e.broadcastWith(op.getY(), op.getX()), e.broadcastWith(op.getX(), op.getY())});
}

void addSpecialFunctionRules(Lowerings &rules) { rules.legalize.anyRank.add(atan2); }

} // namespace skerry::legalize
