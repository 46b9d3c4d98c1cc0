"""Handwritten functions, which `series_tf` offers beside the wrappers of the ops."""

import series_tf
import tensorflow as tf


def moving_average(x: tf.Tensor, decay: float = 0.5) -> tf.Tensor:
    """Averages a series as it goes, with less weight on earlier elements.

    Args:
        x: The series, as a vector.
        decay: The weight of each element, relative to the one after it.

    Returns:
        For each element, the weighted mean of the series up to there.
    """
    weights = series_tf.decaying_sum(tf.ones_like(x), decay=decay)
    return series_tf.decaying_sum(x, decay=decay) / weights


ENDPOINTS = {moving_average: ["moving_average"]}
