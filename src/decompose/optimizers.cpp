// The steps of TensorFlow's optimizers, as reads, arithmetic and writes.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

namespace {

/// The operands of an optimizer's step, by their names in its row.
class Step {
public:
  Step(TableOp op, Emitter &e) : op(op), e(e) {}

  Term operator[](StringRef name) {
    ArrayRef<ArgSpec> operands = op.getSpec().operands;
    return e.term(op.getOperand(
        llvm::find_if(operands, [&](const ArgSpec &arg) { return arg.name == name; }) -
        operands.begin()));
  }

  Term read(StringRef name) { return readVariable((*this)[name], op->getOperands().back(), e); }

  Term write(StringRef name, Term value) {
    writeVariable((*this)[name], value);
    return value;
  }

  void descend(Term distance) { write("var", read("var") - distance); }

  Term number(double value) { return scalarLike(value, e.term(op->getOperands().back())); }

  TableOp op;

private:
  Emitter &e;
};

void gradientDescent(Step &step) {
  step.write("var", step.read("var") - step["delta"] * step["alpha"]);
}

void momentum(Step &step) {
  Term velocity = step.write("accum", step.read("accum") * step["momentum"] + step["grad"]);
  if (step.op.get<bool>("use_nesterov"))
    step.descend(step["grad"] * step["lr"] + velocity * (step["momentum"] * step["lr"]));
  else
    step.descend(velocity * step["lr"]);
}

void kerasMomentum(Step &step) {
  Term kept = step.read("accum") * step["momentum"], descent = step["grad"] * step["lr"];
  Term velocity = step.write("accum", kept - descent);
  if (step.op.get<bool>("use_nesterov"))
    velocity = velocity * step["momentum"] - descent;
  step.write("var", step.read("var") + velocity);
}

void adagrad(Step &step) {
  bool updatesSlots = step.op.get<bool>("update_slots");
  Term squares = step.read("accum");
  if (updatesSlots)
    squares = squares + step["grad"] * step["grad"];
  Term descent = step["lr"] * step["grad"], size = apply<SqrtOp>(squares);
  step.descend(divide(descent, isa<ResourceApplyAdagradV2Op>(step.op.getOperation())
                                   ? size + step["epsilon"]
                                   : size));
  if (updatesSlots)
    step.write("accum", squares);
}

void adam(Step &step) {
  Term one = step.number(1), gradient = step["grad"], beta1 = step["beta1"], beta2 = step["beta2"];
  Term rate =
      step["lr"] * divide(apply<SqrtOp>(one - step["beta2_power"]), one - step["beta1_power"]);
  Term mean = beta1 * step.read("m") + (one - beta1) * gradient;
  Term square = beta2 * step.read("v") + (one - beta2) * apply<SquareOp>(gradient);
  Term direction =
      step.op.get<bool>("use_nesterov") ? mean * beta1 + (one - beta1) * gradient : mean;
  step.descend(divide(rate * direction, apply<SqrtOp>(square) + step["epsilon"]));
  step.write("m", mean);
  step.write("v", square);
}

void rmsProp(Step &step) {
  Term one = step.number(1), rho = step["rho"];
  Term square =
      step.write("ms", step.read("ms") * rho + apply<SquareOp>(step["grad"]) * (one - rho));
  step.descend(step.write(
      "mom", step["momentum"] * step.read("mom") +
                 divide(step["lr"] * step["grad"], apply<SqrtOp>(square + step["epsilon"]))));
}

void centeredRmsProp(Step &step) {
  Term one = step.number(1), rho = step["rho"], gradient = step["grad"];
  Term square = step.write("ms", gradient * gradient * (one - rho) + step.read("ms") * rho);
  Term mean = step.write("mg", gradient * (one - rho) + step.read("mg") * rho);
  Term kept = step["momentum"] * step.read("mom"), descent = step["lr"] * gradient;
  Term deviation = apply<SqrtOp>(square - apply<SquareOp>(mean) + step["epsilon"]);
  step.descend(step.write("mom", kept + divide(descent, deviation)));
}

void proximalAdagrad(Step &step) {
  Term one = step.number(1), zero = step.number(0);
  Term squares = step.read("accum") + apply<SquareOp>(step["grad"]);
  Term rate = step["lr"] * apply<RsqrtOp>(squares), moved = step.read("var") - step["grad"] * rate;
  Term shrunk =
      apply<SignOp>(moved) * apply<MaximumOp>(apply<AbsOp>(moved) - rate * step["l1"], zero);
  Term chosen = one.emitter->select(apply<GreaterOp>(step["l1"], zero), shrunk, moved);
  step.write("var", divide(chosen, apply<AddOp>(one, rate * step["l2"])));
  step.write("accum", squares);
}

void ftrl(Step &step) {
  Term weights = step.read("var"), before = step.read("accum"), gradient = step["grad"],
       rate = step["lr"];
  Term after = before + apply<SquareOp>(gradient), two = step.number(2),
       exponent = -step["lr_power"];
  Term scale = apply<PowOp>(after, exponent), growth = scale - apply<PowOp>(before, exponent);
  Term l1 = step["l1"], l2 = step["l2"] * two;
  if (isa<ResourceApplyFtrlV2Op>(step.op.getOperation()))
    gradient = gradient + step["l2_shrinkage"] * two * weights;
  if (step.op.get<bool>("multiply_linear_by_lr")) {
    gradient = gradient * rate;
    l1 = l1 * rate;
    l2 = l2 * rate;
  } else {
    growth = divide(growth, rate);
    scale = divide(scale, rate);
  }
  Term linear = step.write("linear", step.read("linear") + gradient - growth * weights);
  step.write("var",
             divide(apply<MaximumOp>(apply<MinimumOp>(linear, l1), -l1) - linear, scale + l2));
  step.write("accum", after);
}

RuleSet::Function stepping(void (*takeStep)(Step &)) {
  return [=](TableOp op, Emitter &e) {
    Step step(op, e);
    takeStep(step);
    return Outcome::erase();
  };
}

} // namespace

void addOptimizerDecompositions(RuleSet &rules) {
  rules.add<ResourceApplyGradientDescentOp>(stepping(gradientDescent));
  rules.add<ResourceApplyMomentumOp>(stepping(momentum));
  rules.add<ResourceApplyKerasMomentumOp>(stepping(kerasMomentum));
  rules.add<ResourceApplyAdagradOp, ResourceApplyAdagradV2Op>(stepping(adagrad));
  rules.add<ResourceApplyProximalAdagradOp>(stepping(proximalAdagrad));
  rules.add<ResourceApplyAdamOp>(stepping(adam));
  rules.add<ResourceApplyRMSPropOp>(stepping(rmsProp));
  rules.add<ResourceApplyCenteredRMSPropOp>(stepping(centeredRmsProp));
  rules.add<ResourceApplyFtrlOp, ResourceApplyFtrlV2Op>(stepping(ftrl));
}

} // namespace skerry::decompose
