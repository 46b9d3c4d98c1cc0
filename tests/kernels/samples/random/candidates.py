import numpy as np

from kernels.catalogue import sample, scenario
from kernels.draw_random import two_runs


@scenario("UniformCandidateSampler", "LogUniformCandidateSampler", graph=True)
def sampler(draw, raw, run):
    range_max, num_true = draw.choice(6, 8, 1000), draw.integer(1, 2)
    return two_runs(
        draw,
        raw,
        run,
        true_classes=draw.tensor((draw.size(), num_true + draw.rarely()), np.int64, 0, 5),
        num_true=num_true,
        num_sampled=draw.integer(1, 7),
        unique=draw.flag(),
        range_max=range_max,
    )


@scenario("FixedUnigramCandidateSampler", graph=True)
def fixed_unigram(draw, raw, run):
    unigrams = draw.tensor([2 * draw.integer(4, 15)], np.float32, 0.5, 9).tolist()
    reserved, shards = draw.choice(0, 0, 3), draw.choice(1, 1, 2)
    shard = draw.integer(0, shards - 1)
    return two_runs(
        draw,
        raw,
        run,
        true_classes=draw.tensor((draw.size(), 2), np.int64, 0, 3),
        num_true=2,
        num_sampled=draw.integer(1, 4),
        unique=draw.flag(),
        range_max=len(range(shard, reserved + len(unigrams), shards)) + draw.rarely(),
        distortion=draw.choice(1, 0.75, 0),
        num_reserved_ids=reserved,
        num_shards=shards,
        shard=shard,
        unigrams=unigrams,
    )


@sample("AllCandidateSampler")
def all_candidates(draw):
    num_true = draw.integer(1, 2)
    return {
        "true_classes": draw.tensor((draw.size(), num_true + draw.rarely()), np.int64, 0, 3),
        "num_true": num_true,
        "num_sampled": draw.integer(3, 7),
        "unique": draw.flag(),
    }


@sample("ComputeAccidentalHits")
def accidental_hits(draw):
    num_true = draw.integer(1, 3)
    return {
        "true_classes": draw.tensor((draw.size(), num_true + draw.rarely()), np.int64, 0, 5),
        "sampled_candidates": draw.tensor([draw.size()], np.int64, 0, 5),
        "num_true": num_true,
    }
