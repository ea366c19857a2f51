"""Writes tagger.pt2 beside this script. It needs PyTorch."""

import re
from pathlib import Path

import torch
from torch import nn


class Tagger(nn.Module):
    """Its table of positions limits the length, and its pool halves it."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(20, 4)
        self.positions = nn.Embedding(64, 4)
        self.mix = nn.Conv1d(4, 4, 3)
        self.head = nn.Linear(4, 2)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.words(tokens) + self.positions(torch.arange(tokens.shape[1]))
        x = nn.functional.avg_pool1d(self.mix(x.mT).relu(), 2)
        return self.head(x.mT)


if __name__ == "__main__":
    torch.manual_seed(0)
    sizes = {0: torch.export.Dim("batch", min=1), 1: torch.export.Dim.AUTO}
    program = torch.export.export(
        Tagger().eval(), (torch.zeros(2, 12, dtype=torch.int64),), dynamic_shapes=[sizes]
    )
    for node in program.graph.nodes:  # A trace names the folders of whoever exports.
        node.meta["stack_trace"] = re.sub(
            r'"[^"]*?(/torch/|(?<=/)(?=export_torch))', r'"\1', node.stack_trace or ""
        )
    torch.export.save(program, Path(__file__).with_name("tagger.pt2"))
