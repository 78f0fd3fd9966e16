"""Find a bug that is planted behind three nested conditions.

    pip install atheris
    python examples/fuzz_planted_bug.py            # with dynproto's mutator
    python examples/fuzz_planted_bug.py --bytes    # with libFuzzer's own, for comparison

Other arguments go to libFuzzer: a corpus folder, -seed=1, -runs=1000000. The crash file that it
writes is a plain ONNX model: `dynproto decode crash-* --type onnx.ModelProto`.
"""

import json
import sys

import atheris

import dynproto
from dynproto import fuzz

Model = dynproto.default_pool.message_class("onnx.ModelProto")
# As data, the values cannot be read from the code of `check`. They show only in its comparisons.
WANTED = json.loads('["Resize", "axes", 31337]')


@atheris.instrument_func
def check(model):
    for node in model.graph.node:
        if node.op_type == WANTED[0]:
            for attribute in node.attribute:
                if attribute.name == WANTED[1]:  # noqa: SIM102 - nested on purpose
                    if attribute.i == WANTED[2]:
                        raise RuntimeError("the planted bug")


@atheris.instrument_func
def check_bytes(data):
    try:
        model = Model.FromString(data)
    except dynproto.DecodeError:
        return
    check(model)


if __name__ == "__main__":
    if "--bytes" in sys.argv:
        sys.argv.remove("--bytes")
        atheris.Setup(sys.argv, check_bytes)
        atheris.Fuzz()
    else:
        fuzz.run_atheris(Model, check, sys.argv)
