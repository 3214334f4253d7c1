// Variables, and the ops whose only effect is to report.
#include "dialects/tf/variables.h"

#include "dialects/tfl/ops.h"
#include "eval/machine.h"
#include "reference/boxed.h"
#include "support/text.h"

namespace skerry::eval {

namespace {

struct Variable {
  static constexpr StringRef kName = "variable";

  std::optional<Tensor> value;
};

Expected<Tensor> valueOf(const Step &step) {
  const std::optional<Tensor> &value =
      SKERRY_TRY(reference::unbox<Variable>(step.operands[0]))->value;
  if (!value)
    return fail("it reads a variable that has no value\nExport the model with its variables.");
  return *value;
}

Expected<Tensors> toResults(reference::Computed computed) {
  if (computed.tensors.empty())
    return fail("{0}",
                computed.problem.empty() ? "it does not take these types" : computed.problem);
  return std::move(computed.tensors);
}

Expected<Tensors> handle(TableOp op, const Step &step) {
  return Tensors{tf::isAnonymous(op) ? makeVariable(std::nullopt)
                                     : step.machine.findVariable(tf::getVariableSymbol(op))};
}

Expected<Tensors> read(TableOp, const Step &step) { return Tensors{SKERRY_TRY(valueOf(step))}; }

Expected<Tensors> assign(TableOp, const Step &step) {
  SKERRY_TRY(reference::unbox<Variable>(step.operands[0]))->value = step.operands[1];
  return Tensors();
}

Effects::Function updatingBy(const OpSpec &spec) {
  return [&spec](TableOp op, const Step &step) -> Expected<Tensors> {
    Tensor before = SKERRY_TRY(valueOf(step));
    if (before.shape() != step.operands[1].shape())
      return fail("it updates a variable of {0} by {1}", formatShape(before.shape()),
                  formatShape(step.operands[1].shape()));
    DType dtype = before.dtype();
    reference::Invocation update{op, step.operands, dtype, /*isFolding=*/false};
    SKERRY_TRY(reference::unbox<Variable>(step.operands[0]))->value =
        SKERRY_TRY(toResults(update.as(spec, {before, step.operands[1]}))).front();
    return Tensors();
  };
}

Expected<Tensors> gather(tf::ResourceGatherOp op, const Step &step) {
  return toResults(step.as(tf::GatherV2Op::spec(), {SKERRY_TRY(valueOf(step)), step.operands[1],
                                                    Tensor::scalar(op.getBatchDims())}));
}

Expected<Tensors> shape(tf::VariableShapeOp, const Step &step) {
  return Tensors{reference::toIndices(SKERRY_TRY(valueOf(step)).shape(), step.dtype())};
}

Expected<Tensors> isInitialized(tf::VarIsInitializedOp, const Step &step) {
  return Tensors{
      Tensor::scalar(SKERRY_TRY(reference::unbox<Variable>(step.operands[0]))->value.has_value())};
}

Expected<Tensors> check(tf::AssertOp, const Step &step) {
  if (kernels::uniformValue(step.operands[0]) == 1)
    return Tensors();
  std::string message;
  for (const Tensor &detail : step.operands.drop_front())
    if (detail.dtype() == DType::String && detail.count() == 1)
      message += detail.values<StringRef>().front();
  return fail("an assertion failed: {0}", quote(message));
}

Expected<Tensors> ignore(TableOp, const Step &) { return Tensors(); }

Expected<Tensors> passOn(TableOp, const Step &step) { return Tensors{step.operands[0]}; }

} // namespace

Tensor makeVariable(std::optional<Tensor> value) {
  return reference::box(DType::Resource, Variable{std::move(value)});
}

void addVariableEffects(Effects &table) {
  table.add<tf::VarHandleOp, tfl::VarHandleOp>(handle);
  table.add<tf::ReadVariableOp, tfl::ReadVariableOp>(read);
  table.add<tf::AssignVariableOp, tfl::AssignVariableOp>(assign);
  table.add<tf::AssignAddVariableOp>(updatingBy(tf::AddV2Op::spec()));
  table.add<tf::AssignSubVariableOp>(updatingBy(tf::SubOp::spec()));
  table.add(gather);
  table.add(shape);
  table.add(isInitialized);

  table.add(check);
  // A print may be addressed to a file, and a model writes none here.
  table.add<tf::NoOp, tf::PrintV2Op>(ignore);
  table.add<tf::PrintOp, tf::CheckNumericsOp, tf::PlaceholderWithDefaultOp>(passOn);
}

} // namespace skerry::eval
