// All draws come from one generator with a fixed seed. So a model and its conversion get the same
// numbers, though not those of TensorFlow.
#include "dialects/tfl/ops.h"
#include "eval/machine.h"
#include "kernels/normalization.h"

namespace skerry::eval {

template <typename Distribution>
static Expected<Tensors> draw(TableOp op, const Step &step) {
  Shape shape = step.ints(op.getOperand(0));
  if (!checkedElementCount(shape))
    return fail("{0} is not a shape", formatShape(shape));
  Distribution distribution;
  Tensor drawn = Tensor::generate<float>(
      shape, [&](int64_t) { return distribution(step.machine.state.random); });
  return Tensors{kernels::cast(drawn, step.dtype())};
}

static Expected<Tensors> drawClasses(TableOp op, const Step &step) {
  const Tensor &logits = step.operands[0];
  Ints count = step.ints(op.getOperand(1));
  if (logits.rank() != 2 || logits.count() == 0 || count.size() != 1 || count[0] < 0)
    return fail("it needs a matrix of logits and one count");
  Tensor odds = kernels::softmax(kernels::cast(logits, DType::F32));
  int64_t classes = logits.shape()[1];
  std::discrete_distribution<int64_t> distribution;
  Tensor drawn = Tensor::generate<int64_t>({logits.shape()[0], count[0]}, [&](int64_t i) {
    if (i % count[0] == 0) {
      ArrayRef<float> row = odds.values<float>().slice(i / count[0] * classes, classes);
      distribution = {row.begin(), row.end()};
    }
    return distribution(step.machine.state.random);
  });
  return Tensors{kernels::cast(drawn, step.dtype())};
}

void addRandomEffects(Effects &table) {
  table.add<tf::RandomUniformOp, tfl::RandomUniformOp>(draw<std::uniform_real_distribution<float>>);
  table.add<tf::RandomStandardNormalOp, tfl::RandomStandardNormalOp>(
      draw<std::normal_distribution<float>>);
  table.add<tf::MultinomialOp, tfl::MultinomialOp>(drawClasses);
}

} // namespace skerry::eval
