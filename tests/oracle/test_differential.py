"""Many more random calls than are recorded, on opwright and on TensorFlow side by side."""

import os

import pytest

from kernels import catalogue, outcomes

tf = pytest.importorskip("tensorflow")

SEEDS = int(os.environ.get("OPWRIGHT_SEEDS", "100"))
OURS, THEIRS = outcomes.Opwright(), outcomes.TensorFlow(tf)


@pytest.mark.parametrize("sampler", catalogue.load().values(), ids=lambda s: f"{s.family}-{s.op}")
def test_random_calls_agree(sampler, noting):
    for seed in range(SEEDS):
        if (want := outcomes.values(THEIRS, sampler, seed)) != outcomes.UNSUPPORTED:
            with noting(f"seed {seed}"):
                outcomes.assert_matches(
                    outcomes.values(OURS, sampler, seed), want, sampler.tolerance
                )
