// Variables whose shape may change.
//
// READ_VARIABLE trusts the shape that the file gives its result, in which a dynamic size is 1, and
// asks the variable only if the file gives no rank. The delegate takes over variables of floats,
// and never resizes them. So such a variable is read without a rank, and holds floats as their
// bits.
#include "backends/tflite/optimize/sizes/guards.h"

namespace skerry::optimize {

using namespace tfl;

static bool mayChangeShape(Value handle) {
  TensorType contents = getContentsType(handle);
  return !contents || !contents.hasStaticShape();
}

static Type storedElementOf(Value contents) {
  return isFloat32(contents) ? IntegerType::get(contents.getContext(), 32)
                             : getElementTypeOrSelf(contents);
}

static Outcome read(ReadVariableOp op, Emitter &e) {
  if (!mayChangeShape(op.getResourceId()))
    return {};
  Type stored = UnrankedTensorType::get(storedElementOf(op.getResult()));
  return e.become<BitcastOp>(e.make<ReadVariableOp>(stored, op.getResourceId()));
}

static Outcome assign(AssignVariableOp op, Emitter &e) {
  Value contents = op.getValue();
  if (!mayChangeShape(op.getResourceId()) || !isFloat32(contents))
    return {};
  Type stored = makeTensorType(findShape(contents), storedElementOf(contents));
  return e.become<AssignVariableOp>({op.getResourceId(), e.make<BitcastOp>(stored, contents)});
}

void addVariableGuards(Guards &guards) {
  guards.add(read);
  guards.add(assign);
}

} // namespace skerry::optimize
