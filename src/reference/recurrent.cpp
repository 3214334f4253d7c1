// TFLite's fused recurrent layers. Each gives its new states after its result.
#include "kernels/elementwise.h"
#include "kernels/matmul.h"
#include "kernels/normalization.h"
#include "kernels/reduction.h"
#include "kernels/slicing.h"
#include "kernels/weights.h"
#include "reference/builtins.h"

namespace skerry::reference {

using namespace tfl;
using kernels::applyToFloats;
using kernels::Binary;
using kernels::Unary;

namespace {

// Any operand that is left out is empty, and these leave it out of the formula.

Tensor plus(const Tensor &x, const Tensor &y) {
  return y.count() ? applyToFloats(Binary::Add, x, y) : x;
}

Tensor times(const Tensor &x, const Tensor &y) {
  return y.count() ? applyToFloats(Binary::Mul, x, y) : y;
}

Tensor project(const Tensor &x, const Tensor &weights) {
  return weights.rank() == 1 ? times(x, weights)
                             : kernels::matmul(x, weights, /*isRightTransposed=*/true);
}

Tensor clip(const Tensor &x, float limit) {
  return limit > 0 ? kernels::clamp(x, {-limit, limit}).value_or(x) : x;
}

Tensor activate(const BuiltinCall &call, const Tensor &x) {
  return TableOp(call.op).get<StringRef>("fused_activation_function") == "TANH"
             ? applyToFloats(Unary::Tanh, x)
             : kernels::clamp(x, call.bounds).value_or(x);
}

bool has(const Tensor &tensor, ArrayRef<int64_t> shape) {
  return tensor.shape() == shape && tensor.count() > 0;
}

bool mayHave(const Tensor &tensor, ArrayRef<int64_t> shape) {
  return tensor.count() == 0 || has(tensor, shape);
}

/// The input of a recurrent op as [time, batch, features], and its results in the op's own layout.
class Sequence {
public:
  Sequence(TableOp op, const Tensor &input)
      : isOneStep(input.rank() == 2),
        order(isOneStep || op.get<bool>("time_major") ? Ints{0, 1, 2} : Ints{1, 0, 2}),
        steps(isOneStep ? input.reshaped({1, input.shape()[0], input.shape()[1]})
                        : kernels::transpose(input, order)) {}

  static bool fits(const Tensor &input) {
    return (input.rank() == 2 || input.rank() == 3) && input.count() > 0;
  }

  int64_t batch() const { return steps.shape()[1]; }
  int64_t features() const { return steps.shape()[2]; }

  Tensor map(function_ref<Tensor(const Tensor &)> step) const {
    Tensors outputs;
    for (int64_t time : llvm::seq(steps.shape()[0]))
      outputs.push_back(
          step(asMatrix(kernels::slice(steps, {time, 0, 0}, {1, batch(), features()}), 2)));
    Tensor all = kernels::concatenate(outputs, 0);
    return isOneStep ? all
                     : kernels::transpose(
                           all.reshaped({std::ssize(outputs), batch(), all.shape()[1]}), order);
  }

private:
  bool isOneStep;
  Ints order;
  Tensor steps;
};

struct Gate {
  bool fits(int64_t units, int64_t features, int64_t outputs) const {
    return has(inputWeights, {units, features}) &&
           (has(recurrentWeights, {units, outputs}) ||
            (units == outputs && has(recurrentWeights, units))) &&
           mayHave(peephole, units) && mayHave(bias, units) && mayHave(normWeights, units);
  }

  /// Before its activation.
  Tensor sum(const Tensor &input, const Tensor &hidden, const Tensor &cell) const {
    Tensor total = plus(plus(project(input, inputWeights), project(hidden, recurrentWeights)),
                        times(cell, peephole));
    return plus(
        normWeights.count() ? times(kernels::standardize(total, 1e-8F), normWeights) : total, bias);
  }

  Tensor open(const Tensor &input, const Tensor &hidden, const Tensor &cell) const {
    return applyToFloats(Unary::Sigmoid, sum(input, hidden, cell));
  }

  Tensor inputWeights, recurrentWeights, peephole, bias, normWeights;
};

Computed lstm(TableOp op, const BuiltinCall &call) {
  ArrayRef<Tensor> in = call.operands;
  Gate inputGate{in[1], in[5], in[9], in[12], in[20]},
      forgetGate{in[2], in[6], in[10], in[13], in[21]},
      cellGate{in[3], in[7], makeOmitted(), in[14], in[22]},
      outputGate{in[4], in[8], in[11], in[15], in[23]};
  const Tensor &projection = in[16], &projectionBias = in[17];
  if (!Sequence::fits(in[0]))
    return shapesDoNotFit();
  Sequence sequence(op, in[0]);
  int64_t batch = sequence.batch(), outputs = in[18].count() / batch,
          units = in[19].count() / batch;
  auto fits = [&](const Gate &gate) { return gate.fits(units, sequence.features(), outputs); };
  bool isCoupled = inputGate.inputWeights.count() == 0; // it lets in what the forget gate lets out
  if (in[18].count() % batch || in[19].count() % batch || !(isCoupled || fits(inputGate)) ||
      !fits(forgetGate) || !fits(cellGate) || !fits(outputGate) ||
      !(projection.count() ? has(projection, {outputs, units}) : outputs == units) ||
      !mayHave(projectionBias, outputs))
    return shapesDoNotFit();

  Tensor hidden = in[18].reshaped({batch, outputs}), cell = in[19].reshaped({batch, units});
  Tensor result = sequence.map([&](const Tensor &x) {
    Tensor kept = forgetGate.open(x, hidden, cell);
    Tensor taken = isCoupled ? applyToFloats(Binary::Sub, Tensor::scalar(1.0F), kept)
                             : inputGate.open(x, hidden, cell);
    cell =
        clip(plus(times(kept, cell), times(taken, activate(call, cellGate.sum(x, hidden, cell)))),
             op.get<float>("cell_clip"));
    hidden = times(outputGate.open(x, hidden, cell), activate(call, cell));
    if (projection.count())
      hidden = clip(plus(project(hidden, projection), projectionBias), op.get<float>("proj_clip"));
    return hidden;
  });
  return Tensors{result, hidden, cell};
}

Computed rnn(TableOp op, const BuiltinCall &call) {
  ArrayRef<Tensor> in = call.operands;
  if (!Sequence::fits(in[0]))
    return shapesDoNotFit();
  Sequence sequence(op, in[0]);
  Gate gate{in[1], in[2], makeOmitted(), in[3], makeOmitted()};
  int64_t units = in[3].count();
  if (!gate.fits(units, sequence.features(), units) || !has(in[4], {sequence.batch(), units}))
    return shapesDoNotFit();
  Tensor hidden = in[4];
  Tensor result = sequence.map(
      [&](const Tensor &x) { return hidden = activate(call, gate.sum(x, hidden, hidden)); });
  return Tensors{result, hidden};
}

/// Each filter remembers its last few responses, and a unit weighs those of `rank` filters.
Computed svdf(SvdfOp op, const BuiltinCall &call) {
  ArrayRef<Tensor> in = call.operands;
  if (in[0].rank() != 2 || in[2].rank() != 2 || in[2].count() == 0 || op.getRank() < 1)
    return shapesDoNotFit();
  int64_t batch = in[0].shape()[0], filters = in[2].shape()[0], memory = in[2].shape()[1],
          units = filters / op.getRank();
  if (filters % op.getRank() || !has(in[1], {filters, in[0].shape()[1]}) ||
      !mayHave(in[3], units) || in[4].count() != batch * filters * memory)
    return shapesDoNotFit();
  Tensor older = kernels::slice(in[4].reshaped({batch, filters, memory}), {0, 0, 1},
                                {batch, filters, memory - 1});
  // The newest response is weighed as the state stores it.
  Value stored = op.getActivationState();
  Tensor newest = SKERRY_TRY(decode(stored, SKERRY_TRY(encode(stored, project(in[0], in[1])))));
  Tensor state = kernels::concatenate({older, newest.reshaped({batch, filters, 1})}, 2);
  Tensor terms = times(state, in[2]).reshaped({batch, units, op.getRank() * memory});
  Tensor sums = kernels::reduce(kernels::Reduction::Sum, terms, 2).value_or(terms);
  return Tensors{activate(call, plus(sums, in[3])), state.reshaped(in[4].shape())};
}

} // namespace

void addRecurrentKernels(Builtins &table) {
  table.layers.add<LstmOp, UnidirectionalSequenceLstmOp>(lstm);
  table.layers.add<RnnOp, UnidirectionalSequenceRnnOp>(rnn);
  table.layers.add(svdf);
}

} // namespace skerry::reference
