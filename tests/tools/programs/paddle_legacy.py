"""Programs for record_paddle.py in the format of Paddle 2, which Paddle 3 converts as docs/paddle.md says."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paddle
from paddle_cases import Case, Input
from paddle_operators import IMAGE, PAIR, M, Tensor, ones, size, sized_case

CASES: list[Case] = []


@dataclass(frozen=True)
class OldProgram:
    function: Callable[..., Any]

    def save(self, inputs: list[Input], prefix: Path) -> None:
        paddle.enable_static()
        with paddle.pir_utils.OldIrGuard(), paddle.static.program_guard(program := paddle.static.Program()):
            fed = [paddle.static.data(x.name, x.declared_shape(), x.dtype) for x in inputs]
            block = program.global_block()
            fetched = [
                paddle.assign(y, block.create_var(name=f"fetch_name_{i}", dtype=y.dtype))
                for i, y in enumerate(paddle.utils.flatten(self.function(*fed)))
            ]
            paddle.static.io.prepend_feed_ops(program, [x.name for x in fed])
            paddle.static.io.append_fetch_ops(program, [y.name for y in fetched])
        paddle.base.core.serialize_pir_program(paddle.pir.translate_to_pir(program.desc), f"{prefix}.json")


def old(name: str, results: str = "Out", **arguments: Any) -> Tensor:
    """Adds an operator and returns its first result. An argument with a capital is an operand."""
    block = paddle.static.default_main_program().current_block()
    outputs = {result: block.create_var(dtype="float32") for result in results.split()}
    operands = {key: value for key, value in arguments.items() if key[0].isupper()}
    attributes = {key: value for key, value in arguments.items() if key not in operands}
    block.append_op(type=name, inputs=operands, outputs=outputs, attrs=attributes)
    return outputs[results.split()[0]]


def case(name: str, inputs: str, function: Any, *data_dependent: int) -> None:
    CASES.append(sized_case(f"old_{name}", inputs, lambda: OldProgram(function), data_dependent))


def select(x: Tensor) -> Tensor:
    y = old("select_input", X=[x[:2], paddle.concat([x, x])], Mask=(size(x, 0) > 3).astype("int32"))
    y.desc.set_shape([-1, -1])
    return y


def assertion(x: Tensor) -> Tensor:
    paddle.static.nn.control_flow.Assert(size(x, 0) > 2)
    return x + 1


def loop(x: Tensor) -> Tensor:
    first = [paddle.zeros([], "int32"), x + 0]
    return paddle.static.nn.while_loop(
        lambda i, _: i < size(x, 0), lambda i, y: (i + 1, paddle.concat([y, x])), first
    )[1]


for flow in (select, assertion, loop):
    case(flow.__name__, M, flow)

# fmt: off
case("matmul", PAIR, lambda x, y: old("matmul", X=x, Y=y, transpose_Y=True))
case("mul", "x[a, 2, 3]", lambda x: old("mul", X=x, Y=ones(6, 2)))
case("reshape", M, lambda x: [old("reshape", X=x, shape=[0, 2, -1]), old("reshape2", "Out XShape", X=x, shape=[-1, 0])])
case("bias", IMAGE, lambda x: old("elementwise_add", X=x, Y=ones(4), axis=1))
case("lookup", "x:int64[a, b]", lambda x: old("lookup_table_v2", Ids=x, W=ones(5, 3), is_sparse=True))
case("lookup_column", "x:int64[a, 1]", lambda x: old("lookup_table", Ids=x, W=ones(5, 3)))
case("lrn", IMAGE, lambda x: old("lrn", "Out MidOut", X=x))
case("resize", "x[1, 1, 10*h, 10*w]", lambda x: old("nearest_interp_v2", X=x, scale=[0.7, 1.1], interp_method="nearest"))
case("quantised", "x[a, 6]", lambda x: [old("fake_channel_wise_quantize_abs_max", "Out OutScale", X=x),
    [old(name, "Y", X=x, Scale=ones(count), ZeroPoint=ones(count), quant_axis=axis)
     for name in ("quantize_linear", "dequantize_linear") for count, axis in ((1, -1), (6, 1))]])
# fmt: on
