"""Random programs over most ops, compared with TensorFlow by value.

SKERRY_RANDOM_PROGRAMS sets the seeds: 5000 for that many, or 1000:2000 for a range.
"""

import os

import pytest
from random_programs.generate import generate
from random_programs.litert_server import LiteRt
from random_programs.runner import InvalidProgram, find_fault
from random_programs.shrink import shrink

SEEDS = range(*map(int, os.environ.get("SKERRY_RANDOM_PROGRAMS", "300").split(":")))


@pytest.fixture(scope="module")
def litert():
    with LiteRt() as server:
        yield server


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(seed, litert):
    for attempt in range(10):  # TensorFlow rejects about one program in a hundred
        program = generate(seed, attempt)
        try:
            fault = find_fault(program, litert)
        except InvalidProgram:
            continue
        if fault:
            program, fault = shrink(program, fault, litert)
            pytest.fail(f"{fault}\n\n{program}", pytrace=False)
        return
    pytest.fail("TensorFlow rejects every program of this seed")
