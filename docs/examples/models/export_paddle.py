"""Writes segment.json beside this script. It needs Paddle."""

from pathlib import Path

import paddle
from paddle import nn


class Skip(nn.Layer):
    def forward(self, x: paddle.Tensor, small: paddle.Tensor) -> paddle.Tensor:
        return paddle.concat([x, nn.functional.interpolate(small, scale_factor=4)], 1)


class Segmenter(nn.Layer):
    """Its skip connection fits only if nothing was rounded on the way down."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2D(3, 4, 3, 2, 1, bias_attr=False), nn.MaxPool2D(2))
        self.skip = Skip()

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.skip(x, self.down(x))


if __name__ == "__main__":
    path = Path(__file__).with_name("segment")
    paddle.jit.save(Segmenter(), str(path), [paddle.static.InputSpec([None, 3, None, None], name="x")])
    for weights in path.parent.glob("segment.pdiparams*"):
        weights.unlink()
