// Replaces a `tf` op by the builtin whose row names it.
#include "backends/tflite/legalize/lowering.h"
#include "dialects/tfl/builtin.h"

namespace skerry::legalize {

SmallVector<Value> becomeBuiltin(TableOp op, Emitter &e, ValueRange operands,
                                 ArrayRef<Attr> attrs) {
  const OpSpec *builtin = tfl::findBuiltinFor(op.getSpec());
  if (!builtin)
    llvm::report_fatal_error("no row of a builtin names " + op.getSpec().name);
  return e.makeAll(*builtin, op->getResultTypes(), operands, attrs, op);
}

Outcome toBuiltin(TableOp op, Emitter &e) { return becomeBuiltin(op, e, op->getOperands()); }

Outcome withInt32Indices(TableOp op, Emitter &e) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : llvm::drop_begin(operands))
    operand = e.cast(operand, DType::I32);
  return becomeBuiltin(op, e, operands);
}

void addCounterpartRules(Lowerings &rules) {
  for (const OpSpec &spec : tfl::kOps) {
    const tfl::Builtin *builtin = tfl::Builtin::of(spec);
    if (!builtin || builtin->adaptsCounterparts)
      continue;
    for (tfl::SpecGetter getSpec : builtin->counterparts) {
      const OpSpec &counterpart = getSpec();
      if (rules.legalize.find(&counterpart).empty() &&
          rules.legalize.anyRank.find(&counterpart).empty())
        rules.legalize.anyRank.add(counterpart, toBuiltin);
    }
  }
}

} // namespace skerry::legalize
