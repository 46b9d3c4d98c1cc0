"""A Keras 3 model from `tf.saved_model.save`, whose saver knows only copies of its variables."""

import pickle

import pytest

import opwright as ow
from models.conftest import FIXTURES, assert_close, edit, recorded

ARRAYS = recorded("keras_saved")


def predict(model):
    return model.signatures["serving_default"](ARRAYS["x"])["output_0"]


def test_it_gives_tensorflows_results_also_from_a_pickle():
    model = ow.load_saved_model(FIXTURES / "keras_saved")
    for each in model, pickle.loads(pickle.dumps(model)):
        assert_close(predict(each), ARRAYS["y"])


def drop_saver(graph):
    graph.ClearField("saver_def")


@pytest.mark.parametrize("has_saver", [True, False])
def test_it_has_tensorflows_gradient_and_is_saved_as_it_was_tuned(has_saver, copy):
    folder = copy("keras_saved")
    if not has_saver:
        edit(folder, drop_saver)
    model = pickle.loads(pickle.dumps(ow.load_saved_model(folder)))
    with ow.GradientTape() as tape:
        y = predict(model)
    kernel, *_, bias = model.trainable_variables
    assert_close(tape.gradient(y, kernel), ARRAYS["y_by_weights"])
    for steps in 1, 2:
        bias.assign_add([10.0])
        ow.save_model(model, "model")
        assert_close(predict(ow.load_saved_model("model")), ARRAYS["y"] + 10 * steps)


def test_without_a_saver_a_table_is_not_left_empty_in_silence(copy):
    edit(copy("objects"), drop_saver)
    with pytest.raises(ow.UnimplementedError, match="experimental_skip_saver"):
        ow.load_saved_model("model")
