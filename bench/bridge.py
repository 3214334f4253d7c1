"""A cluster of any size for the TPU bridge."""

from pathlib import Path

PIPELINE = ["-tf-replicated-clustering-bridge-v2", "-tfrt-lower-cluster-to-runtime-ops-tpu"]
HOST = "/job:worker/replica:0/task:0/device:"
T, HANDLE = "tensor<8xf32>", "tensor<!tf_type.resource<tensor<8xf32>>>"


def make_module(layers: int) -> str:
    """Two replicas of a chain of layers, each with ten ops and a variable that it updates."""
    mark = '{_tpu_replicate = "c"}'
    lines = [
        '"tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()',
        f'%x0 = "tf.TPUReplicatedInput"(%a, %b) : ({T}, {T}) -> {T}',
    ]
    for n in range(layers):
        lines += [
            f'%v{n} = "tf.TPUReplicatedInput"(%u{n}, %w{n}) : ({HANDLE}, {HANDLE}) -> {HANDLE}',
            f'%t{n}_0 = "tf.ReadVariableOp"(%v{n}) {mark} : ({HANDLE}) -> {T}',
            *(
                f'%t{n}_{k + 1} = "tf.Mul"(%t{n}_{k}, %x{n}) {mark} : ({T}, {T}) -> {T}'
                for k in range(7)
            ),
            f'%x{n + 1} = "tf.Tanh"(%t{n}_7) {mark} : ({T}) -> {T}',
            f'"tf.AssignVariableOp"(%v{n}, %t{n}_7) {mark} : ({HANDLE}, {T}) -> ()',
        ]
    lines += [
        f'%y:2 = "tf.TPUReplicatedOutput"(%x{layers}) : ({T}) -> ({T}, {T})',
        f"return %y#1 : {T}",
    ]
    devices = ", ".join(f'"{HOST}{kind}"' for kind in ["CPU:0", "TPU_SYSTEM:0", "TPU:0", "TPU:1"])
    handles = "".join(f", %u{n}: {HANDLE}, %w{n}: {HANDLE}" for n in range(layers))
    module = (
        f"module attributes {{tf.devices = [{devices}], tf.versions = {{producer = 1 : i32}}}} {{"
    )
    return "\n".join(
        [module, f"func.func @main(%a: {T}, %b: {T}{handles}) -> {T} {{", *lines, "}}"]
    )


def make_cluster(ops: int, path: Path) -> None:
    path.write_text(make_module(ops // 10))
