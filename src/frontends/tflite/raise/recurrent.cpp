// Raises TFLite's fused recurrent layers to loops, and their states to variables.
#include "dialects/tfl/model_attributes.h"
#include "frontends/tflite/raise/call.h"
#include "rewrite/loops.h"

namespace skerry::raising {

using namespace tfl;

namespace {

/// The state in an operand. One that an operator has just written does not outlast the call.
class State {
public:
  State(const Call &call, unsigned operand) : value(call.operands[operand]) {
    TableOp op = call.op;
    if (op->hasAttr(kResetsState) || !isConstant(value) || !op->hasAttr(kStateName))
      return;
    std::string name =
        formatted("{0}/state_{1}", op->getAttrOfType<StringAttr>(kStateName).strref(), operand);
    auto type = cast<TensorType>(value.getType());
    handle = call.e.make<tf::VarHandleOp>(makeResourceType(type), {},
                                          {{"shared_name", StringRef(name)}});
    value = call.e.make<tf::ReadVariableOp>(type, handle);
  }

  void update(Term next) const {
    if (handle)
      next.emitter->makeAll(tf::AssignVariableOp::spec(), {},
                            {handle, next.emitter->reshape(next, shapeOf(value))});
  }

  Term value;

private:
  Value handle;
};

Term project(Term x, Value weights) {
  return rankOf(weights) == 1
             ? x * weights
             : x.emitter->make<tf::MatMulOp>({x, weights}, {{"transpose_b", true}});
}

Term clip(Term x, double limit) { return limit > 0 ? clamp(x, -limit, limit) : x; }

Term activate(Term x, TableOp op) {
  return op.get<StringRef>("fused_activation_function") == "TANH" ? apply<tf::TanhOp>(x)
                                                                  : clampAsFused(x, op);
}

/// Runs `step` on each input of a sequence. The first of its states is also its output.
Outcome runSequence(const Call &call, ArrayRef<State> states,
                    function_ref<Terms(Term, ArrayRef<Term>)> step) {
  Emitter &e = call.e;
  Term input = call.operands[0];
  if (rankOf(input) != 2 && rankOf(input) != 3)
    return fail("its input is no sequence");
  bool isOneStep = rankOf(input) == 2;
  Ints order = TableOp(call.op).get<bool>("time_major") ? Ints{0, 1, 2} : Ints{1, 0, 2};
  Term steps = isOneStep ? input : e.transpose(input, order),
       batch = e.size(steps, isOneStep ? 0 : 1);
  Terms values(llvm::map_range(
      states, [&](const State &state) { return e.reshape(state.value, {batch, e.integer(-1)}); }));
  if (isOneStep) {
    values = step(input, values);
  } else {
    Term count = e.size(steps, 0);
    values.push_back(e.make<tf::FillOp>(
        {e.vector({count, batch, e.size(values.front(), 1)}), scalarLike(0, input)}));
    values = repeat(count, values, [&](Term turn, ArrayRef<Term> carried, Emitter &body) {
      Terms next = step(body.gather(steps, turn), carried.drop_back());
      next.push_back(body.make<tf::XlaDynamicUpdateSliceOp>(
          {carried.back(), body.expandDims(next.front(), 0),
           body.vector({turn, body.integer(0), body.integer(0)})}));
      return next;
    });
  }
  for (auto [state, value] : llvm::zip(states, values))
    state.update(value);
  return isOneStep ? values.front() : e.transpose(values.back(), order);
}

struct Gate {
  /// Before its activation.
  Term sum(Term input, Term hidden, Term cell) const {
    Term total = project(input, inputWeights) + project(hidden, recurrentWeights);
    total = peephole ? total + cell * peephole : total;
    return plusIfGiven(normWeights ? standardize(total) * normWeights : total, bias);
  }

  Term open(Term input, Term hidden, Term cell) const {
    return apply<tf::SigmoidOp>(sum(input, hidden, cell));
  }

  static Term standardize(Term x) {
    Emitter &e = *x.emitter;
    auto mean = [&](Value rows) {
      return e.make<tf::MeanOp>({rows, e.integer(1)}, {{"keep_dims", true}});
    };
    Term centered = x - mean(x);
    return centered * apply<tf::RsqrtOp>(mean(centered * centered) + 1e-8);
  }

  Value inputWeights, recurrentWeights, peephole, bias, normWeights;
};

Outcome lstm(TableOp op, const Call &call) {
  auto in = llvm::map_to_vector(call.operands, [](Value operand) {
    return operand && !llvm::is_contained(shapeOf(operand), 0) ? operand : nullptr;
  });
  Gate inputGate{in[1], in[5], in[9], in[12], in[20]},
      forgetGate{in[2], in[6], in[10], in[13], in[21]},
      cellGate{in[3], in[7], nullptr, in[14], in[22]},
      outputGate{in[4], in[8], in[11], in[15], in[23]};
  Value projection = in[16], projectionBias = in[17];
  if (llvm::is_contained({in[2], in[3], in[4], in[6], in[7], in[8]}, Value()) || !in[1] != !in[5])
    return fail("it lacks some weights");
  return runSequence(call, {State(call, 18), State(call, 19)}, [&](Term x, ArrayRef<Term> states) {
    Term hidden = states[0], cell = states[1], kept = forgetGate.open(x, hidden, cell);
    Term taken = inputGate.inputWeights ? inputGate.open(x, hidden, cell) : 1 - kept;
    cell = clip(kept * cell + taken * activate(cellGate.sum(x, hidden, cell), op),
                op.get<float>("cell_clip"));
    hidden = outputGate.open(x, hidden, cell) * activate(cell, op);
    if (projection)
      hidden = clip(plusIfGiven(project(hidden, projection), projectionBias),
                    op.get<float>("proj_clip"));
    return Terms{hidden, cell};
  });
}

Outcome rnn(TableOp op, const Call &call) {
  Gate gate{call.operands[1], call.operands[2], nullptr, call.operands[3], nullptr};
  return runSequence(call, State(call, 4), [&](Term x, ArrayRef<Term> states) {
    return Terms{activate(gate.sum(x, states[0], states[0]), op)};
  });
}

/// Each filter remembers its last few responses, and a unit weighs those of `rank` filters.
Outcome svdf(SvdfOp op, const Call &call) {
  Emitter &e = call.e;
  Term input = call.operands[0], weights = call.operands[2];
  if (!hasRank(input, 2) || !hasRank(weights, 2))
    return fail("its operands are not matrices");
  State state(call, 4);
  Term batch = e.size(input, 0), memory = e.size(weights, 1);
  Term older =
      e.slice(e.reshape(state.value, {batch, e.size(weights, 0), memory}), 2, 1, std::nullopt);
  Term responses = e.concat({older, e.expandDims(project(input, call.operands[1]), 2)}, 2);
  state.update(responses);
  Term terms =
      e.reshape(responses * weights, {batch, e.integer(-1), memory * e.integer(op.getRank())});
  return activate(plusIfGiven(e.make<tf::SumOp>({terms, e.integer(2)}), call.operands[3]), op);
}

} // namespace

void addRecurrentLayers(Raisings &table) {
  table.add<LstmOp, UnidirectionalSequenceLstmOp>(lstm);
  table.add<RnnOp, UnidirectionalSequenceRnnOp>(rnn);
  table.add(svdf);
}

} // namespace skerry::raising
