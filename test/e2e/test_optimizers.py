"""The steps of TensorFlow's optimizers, which a model that trains on the device runs."""

import numpy as np
import tensorflow as tf
from harness import cases, check_saved, save, weights

ops = tf.raw_ops
FEEDS = [{"x": weights(3, 2, seed=seed)} for seed in range(3)]


def step(op, slots, **settings):
    return lambda v, x: op(**dict(zip(slots.split(), v, strict=False)), grad=x, **settings)


MOMENTUM = {"lr": 0.1, "momentum": 0.9}
ADAM = {"beta1_power": 0.8, "beta2_power": 0.9, "beta1": 0.7, "beta2": 0.95, "epsilon": 0.01}
RMS = {"lr": 0.1, "rho": 0.8, "momentum": 0.6, "epsilon": 0.01}
FTRL = {"lr": 0.3, "l1": 0.5, "l2": 0.2, "lr_power": -0.4}


@cases(
    descent=lambda v, x: ops.ResourceApplyGradientDescent(var=v[0], alpha=0.1, delta=x),
    momentum=step(ops.ResourceApplyMomentum, "var accum", **MOMENTUM),
    nesterov=step(ops.ResourceApplyMomentum, "var accum", **MOMENTUM, use_nesterov=True),
    keras=step(ops.ResourceApplyKerasMomentum, "var accum", **MOMENTUM, use_nesterov=True),
    adagrad=step(ops.ResourceApplyAdagrad, "var accum", lr=0.1, update_slots=False),
    adagrad_v2=step(ops.ResourceApplyAdagradV2, "var accum", lr=0.1, epsilon=0.2),
    proximal=step(ops.ResourceApplyProximalAdagrad, "var accum", lr=0.3, l1=0.5, l2=0.2),
    adam=step(ops.ResourceApplyAdam, "var m v", lr=0.1, **ADAM),
    nadam=step(ops.ResourceApplyAdam, "var m v", lr=0.1, **ADAM, use_nesterov=True),
    rms=step(ops.ResourceApplyRMSProp, "var ms mom", **RMS),
    centered_rms=step(ops.ResourceApplyCenteredRMSProp, "var mg mom ms", **RMS),
    ftrl=step(ops.ResourceApplyFtrl, "var accum linear", **FTRL, multiply_linear_by_lr=True),
    ftrl_v2=step(ops.ResourceApplyFtrlV2, "var accum linear", **FTRL, l2_shrinkage=0.1),
    one_update_for_all=lambda v, x: ops.ResourceScatterAdd(
        resource=v[0], indices=[2, 0], updates=x[0, 0]
    ),
)
def test_step(case):
    module = tf.Module()
    module.slots = [tf.Variable(np.abs(weights(3, 2, seed=n)) + n * n) for n in range(4)]

    @tf.function(autograph=False)
    def train(x):
        case([slot.handle for slot in module.slots], x)
        return {"y": tf.stack(module.slots)}

    signature = train.get_concrete_function(tf.TensorSpec([3, 2], name="x"))
    check_saved(save(module, signature), FEEDS)
