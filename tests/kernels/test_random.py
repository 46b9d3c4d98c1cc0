"""Random ops, where TensorFlow's recorded values cannot show that they are right."""

import numpy as np
import pytest
from scipy import stats

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops

COUNT = 4000
BOUNDS = [(-1.0, 4.0), (9.0, np.inf), (-np.inf, -30.0), (0.5, 0.6)]


def assert_follows(values, distribution):
    assert stats.kstest(np.asarray(values, float), distribution.cdf).pvalue > 1e-4


def truncated(low, high):
    return stats.truncnorm((low - 1) / 2, (high - 1) / 2, loc=1, scale=2)


def test_each_row_of_truncated_normals_has_its_own_bounds():
    lows, highs = np.array(BOUNDS, np.float32).T
    rows = raw_ops.ParameterizedTruncatedNormal(
        shape=[len(BOUNDS), COUNT], means=1.0, stdevs=2.0, minvals=lows, maxvals=highs, seed=3
    )
    for row, bounds in zip(rows.numpy(), BOUNDS, strict=True):
        assert_follows(row, truncated(*bounds))


def test_stateless_truncated_normals_depend_only_on_the_seed():
    lows, highs = np.array(BOUNDS).T

    def draw(seed):
        return raw_ops.StatelessParameterizedTruncatedNormal(
            shape=[COUNT, 4], seed=seed, means=1.0, stddevs=2.0, minvals=lows, maxvals=highs
        ).numpy()

    assert (draw([1, 2]) == draw([1, 2])).all()
    assert (draw([1, 2]) != draw([1, 3])).all()
    for column, bounds in zip(draw([1, 2]).T, BOUNDS, strict=True):
        assert_follows(column, truncated(*bounds))


@pytest.mark.parametrize("low, high", [(-1.0, 4.0), (19.0, 25.0), (-30.0, -20.0)])
def test_truncated_normals_have_the_numeric_gradient(low, high):
    parameters = [np.array(x) for x in ([0.5, 1.0], 2.0, low, high)]
    ow.testing.check_op(
        ops.random.stateless_parameterized_truncated_normal, [3, 2], [1, 2], *parameters
    )


def test_an_infinite_bound_leaves_the_gradients_finite():
    parameters = [ow.constant(x) for x in (0.0, 1.0, 0.5, np.inf)]
    with ow.GradientTape() as tape:
        tape.watch(parameters)
        values = ops.random.stateless_parameterized_truncated_normal([5], [1, 2], *parameters)
    assert np.isfinite(np.array(tape.gradient([values], parameters))).all()


@pytest.mark.parametrize(
    "parameters, message",
    [
        ((0.0, 0.0, -1.0, 1.0), "must be positive"),
        ((0.0, 1.0, 1.0, 1.0), "less than maxvals"),
        ((0.0, 1.0, -np.inf, np.inf), "must be finite"),
        (([0.0, 1.0], 1.0, -1.0, 1.0), "means must have"),
    ],
)
def test_impossible_truncated_normals_are_refused(parameters, message):
    with pytest.raises(ow.InvalidArgumentError, match=message):
        ops.random.parameterized_truncated_normal([3], *parameters)


def test_the_old_poisson_op_draws_what_the_new_one_does():
    arguments = {"shape": [9], "rate": np.array([2, 50], np.float32), "seed": 5}
    with ow.Graph().as_default() as graph, pytest.warns(DeprecationWarning):
        both = [
            raw_ops.RandomPoisson(**arguments),
            raw_ops.RandomPoissonV2(**arguments, dtype="float32"),
        ]
    np.testing.assert_array_equal(*ow.Session(graph).run(both), strict=True)


def test_unseeded_draws_follow_their_distributions():
    assert ops.random.gamma([COUNT], 0.5).numpy().mean() == pytest.approx(0.5, abs=0.1)
    assert ops.random.poisson([COUNT], 30.0).numpy().mean() == pytest.approx(30, abs=1)
    drawn, *_ = ops.random.log_uniform_candidate_sampler([[0]], 1, 50, True, 50)
    assert sorted(drawn.numpy()) == list(range(50))


def test_parameters_that_are_no_numbers_do_not_make_a_sampler_try_for_ever():
    odd = np.array([np.nan, np.inf])
    counts = ops.random.stateless_poisson([2], [1, 2], odd, np.float64)
    np.testing.assert_array_equal(counts, odd)
    assert np.isnan(ops.random.stateless_gamma([2], [1, 2], odd).numpy()[0])
    assert np.isnan(
        ops.random.stateless_binomial([2], [1, 2], odd, 0.3, dtype=np.float64).numpy()[0]
    )


@pytest.mark.parametrize(("rate", "dtype"), [(1e10, np.int32), (1e6, np.float16)])
def test_a_poisson_rate_that_the_dtype_cannot_hold_is_refused(rate, dtype):
    with pytest.raises(ow.InvalidArgumentError, match="a rate is above"):
        raw_ops.RandomPoissonV2(shape=[2], rate=[3.0, rate], dtype=dtype)
    wide = raw_ops.RandomPoissonV2(shape=[], rate=rate, dtype=np.int64)
    assert wide.item() == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("count", [1, 2, 130, 3000])
def test_index_shuffle_is_a_permutation(count):
    places = ops.random.index_shuffle(np.arange(count), [7, 8, 9], count - 1)
    assert sorted(places.numpy()) == list(range(count))


def test_index_shuffle_refuses_an_odd_number_of_rounds():
    with pytest.raises(ow.InvalidArgumentError, match="rounds must be even"):
        ops.random.index_shuffle(0, [7, 8, 9], 5, rounds=5)


def unigram_draws(**options):
    options = {"num_sampled": 3, "unique": False, "range_max": 4, "seed": 1, "seed2": 2} | options
    with ow.Graph().as_default() as graph:
        drawn = raw_ops.FixedUnigramCandidateSampler(true_classes=[[1]], num_true=1, **options)
    return ow.Session(graph).run(drawn.sampled_candidates).tolist()


@pytest.mark.parametrize("text", ["a,1\nb,x,2\n\n3\nd,4", "\ufeff1\r\n2\r\n3\r\n4\r\n"])
def test_unigram_weights_come_from_the_last_field_of_each_line(tmp_path, text):
    (tmp_path / "words.csv").write_bytes(text.encode())
    assert unigram_draws(vocab_file=str(tmp_path / "words.csv")) == [3, 1, 2]  # As in TensorFlow.


def test_a_line_without_a_unigram_weight_is_named(tmp_path):
    (tmp_path / "words.csv").write_text("a,1\nb,x\n")
    with pytest.raises(ow.InvalidArgumentError, match=r"words\.csv:2: the line must end in"):
        unigram_draws(vocab_file=str(tmp_path / "words.csv"))


@pytest.mark.parametrize("unigrams", [[0, 0, 0, 0], [1, -1, 2, 3], [1, 0, 0, 1], []])
def test_unigram_weights_that_cannot_give_the_draws_are_refused(unigrams):
    with pytest.raises(ow.InvalidArgumentError):
        unigram_draws(unigrams=unigrams, unique=True)
