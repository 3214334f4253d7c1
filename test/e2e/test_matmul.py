import pytest
import tensorflow as tf
from harness import BATCH, LENGTH, cases, check, check_op, floats, weights


@pytest.mark.parametrize("transpose_left", [False, True])
@pytest.mark.parametrize("transpose_right", [False, True])
@pytest.mark.parametrize("batch", [(), (BATCH, 2)], ids=["matrix", "batched"])
def test_matmul(transpose_left, transpose_right, batch):
    def products(x, y):
        rights = y, weights(4, 4)
        return [tf.matmul(x, right, transpose_left, transpose_right) for right in rights]

    check_op(products, floats(*batch, 4, 4), floats(*batch, 4, 4))


@cases(
    constant_on_the_left=(lambda x: weights(2, 3) @ x, floats(BATCH, 3, 4)),
    constant_of_higher_rank=(lambda x: x @ weights(1, 1, 4, 2), floats(3, 4)),
    batches_that_broadcast=(tf.matmul, floats(2, 1, 3, 4), floats(5, 4, 2)),
    tensordot=(lambda x: tf.tensordot(x, weights(4, 2, 3), 1), floats(BATCH, LENGTH, 4)),
)
def test_op(case):
    check(*case)


SIZES = {"b": BATCH, "q": LENGTH, "k": (4, 5), "h": 2, "d": 3, "e": 4, "i": 3}


@pytest.mark.parametrize(
    "equation",
    """bqhd,bkhd->bhqk bkhd,bqhd->bhqk bhqk,bkhd->bqhd bqe,ehd->bqhd bqhd,hde->bqe bqd,qd->b b,q->bq
    bd,bd->b d,d-> bqd,e->qe bqd->dq bii->bi iii->i ii,ib->b ,bd->db""".split(),
)
def test_einsum(equation):
    inputs = [floats(*map(SIZES.get, term)) for term in equation.split("->")[0].split(",")]
    check_op(lambda *xs: tf.raw_ops.Einsum(inputs=xs, equation=equation), *inputs)


def test_einsum_broadcasts_its_ellipsis():
    check(
        lambda x, y: tf.einsum("...ij,...jk->...ik", x, y), floats(BATCH, 1, 2, 3), floats(4, 3, 2)
    )
