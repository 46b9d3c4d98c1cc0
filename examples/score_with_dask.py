"""Scores a data set with a SavedModel on a Dask cluster, with no TensorFlow on any machine.

    python score_with_dask.py MODEL inputs.npz scores.npz

Each array of inputs.npz is named like an input of the model, and has one row for each example.
"""

import argparse
from collections.abc import Mapping

import numpy as np
from distributed import Client, LocalCluster

import opwright as ow

Columns = Mapping[str, ow.Array]


def score_batch(model: ow.SavedModel, batch: Columns) -> Columns:
    return model.signatures["serving_default"](**batch)


def score(client: Client, model: ow.SavedModel, inputs: Columns, batch_size: int) -> Columns:
    # The model is pickled once for each worker, which therefore needs no access to its folder.
    shared_model = client.scatter(model, broadcast=True, hash=False)
    rows = max(map(len, inputs.values()))
    batches = [
        {name: column[start : start + batch_size] for name, column in inputs.items()}
        for start in range(0, max(rows, 1), batch_size)
    ]
    pending = [client.submit(score_batch, shared_model, batch, pure=False) for batch in batches]
    results = client.gather(pending)
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="the folder of a SavedModel")
    parser.add_argument("inputs", help="the .npz file to read")
    parser.add_argument("scores", help="the .npz file to write")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=256)
    options = parser.parse_args()
    model, inputs = ow.load_saved_model(options.model), dict(np.load(options.inputs))
    # For many machines, give Client the address of their scheduler instead.
    cluster = LocalCluster(
        n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        scores = score(client, model, inputs, options.batch_size)
    np.savez(options.scores, **{name: storable(column) for name, column in scores.items()})


def storable(column: ow.Array) -> ow.Array:
    return column.astype(np.bytes_) if column.dtype == object else column


if __name__ == "__main__":
    main()
