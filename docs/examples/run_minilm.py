"""Runs forms of MiniLM in onnxruntime on the same random tokens, and compares each with the first."""

import argparse
import re

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

VOCABULARY = 30522
TOLERANCE = 1e-4  # onnxruntime fuses other nodes once sizes are fixed, and so rounds differently.

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("batch", type=int)
parser.add_argument("length", type=int)
parser.add_argument("models", nargs="+")
args = parser.parse_args()
onnxruntime.set_default_logger_severity(4)

tokens = np.random.default_rng(0).integers(VOCABULARY, size=(args.batch, args.length))
inputs = {
    "input_ids": tokens,
    "attention_mask": np.ones_like(tokens),
    "token_type_ids": np.zeros_like(tokens),
}
first = None
for model in args.models:
    try:
        (output,) = onnxruntime.InferenceSession(model).run(None, inputs)
    except InvalidArgument:
        print(f"{model}: refuses the inputs")
        continue
    except Fail as error:
        node = re.search(r"Name:'(.*?)'", str(error))
        print(f"{model}: fails at node {node[1]}" if node else f"{model}: {error}")
        continue
    if first is None:
        first = output
        print(f"{model}: gives {list(output.shape)}")
    elif output.shape == first.shape and np.allclose(output, first, rtol=0, atol=TOLERANCE):
        print(f"{model}: gives the same, to within {TOLERANCE}")
    else:
        print(f"{model}: gives other results")
