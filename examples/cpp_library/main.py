"""Calls the same two ops through both packages. Run build.py first."""

import series_np
import series_tf
import tensorflow as tf

x = tf.constant([4.0, 0.0, 1.0])
with tf.GradientTape() as tape:
    tape.watch(x)
    sums = series_tf.decaying_sum(x, decay=0.5)
print("TensorFlow:", sums.numpy(), "gradient:", tape.gradient(sums, x).numpy())
print("NumPy:     ", series_np.decaying_sum([4.0, 0.0, 1.0], decay=0.5).numpy())
print("average:   ", series_tf.moving_average(x, decay=1.0).numpy().round(2))

runs = series_np.run_lengths([7, 7, 7, 2])
print("runs:      ", runs.values.numpy(), runs.lengths.numpy())
