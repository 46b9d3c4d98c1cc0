import json

import numpy as np

from kernels.catalogue import sample

FEATURES = [
    {"int64List": {"value": [1, "-2", 2**40]}},
    {"int64_list": {"value": []}},
    {"floatList": {"value": [1.5, 0.1, "-Infinity"]}},
    {"bytesList": {"value": ["YQ==", ""]}},
    {},
]
ODD = ["{}", '{"features": {}}', '{"features": null}', "", "[]", '{"label": 1}']


def example(draw):
    if draw.rarely():
        return draw.choice(*ODD).encode()
    keys = draw.rng.permutation(["b", "a", "é", ""])[: draw.size(1, 3)]
    features = {str(key): draw.choice(*FEATURES) for key in keys}
    return json.dumps({"features": {"feature": features}}, ensure_ascii=draw.flag()).encode()


@sample("DecodeJSONExample")
def decode_json_example(draw):
    shape = draw.choice((), (2,), (2, 1), (0,))
    texts = [example(draw) for _ in np.ndindex(shape)]
    return {"json_examples": np.array(texts, object).reshape(shape)}
