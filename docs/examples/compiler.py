"""What a compiler does with dimexpr: it builds a graph, fuses a part, splits a broadcast, and gets the shapes at
run time. It prints what compiler.c does."""

from dimexpr.compiler import Graph, Operand, Program, Site, Type, Value, rule

from dimexpr import ShapeError


@rule("gate", "T:float -> T")
def gate(site: Site, x: Operand) -> Type:
    """A custom operator: [..., 2*k] -> [..., k], one half gating the other."""
    *rest, last = x.shape
    site.require(last % 2 == 0, "cannot halve the last axis")
    return Type(shape=[*rest, last // 2])


def build(graph: Graph) -> Value:
    """y = gate(layer_norm(concat(cache, tokens)) * scale)"""
    cache = graph.add_input("cache", "float32[batch, past, width]")
    tokens = graph.add_input("tokens", "float32[batch, seq, width]")
    scale = graph.add_input("scale", "float32[rows, 1, width]")
    x = graph.apply("Concat", cache, tokens, axis=1, name="x")
    centred = graph.apply("Sub", x, graph.apply("mean", x, axes=-1, keepdim=True))
    deviation = graph.apply("Sqrt", graph.apply("variance", x, axes=-1, keepdim=True))
    normed = graph.apply("Div", centred, deviation)
    return graph.apply("gate", graph.apply("Mul", normed, scale), name="y")


def compile_launcher() -> Program:
    graph = Graph(rules=[gate])
    y = build(graph)
    print(f"y: {y.type}")

    group = graph.fuse(graph.nodes[1:])
    for binding in group.bindings:
        place = f"{binding.source} {binding.index} of {binding.input.name}"
        print(f"the kernel reads {binding.symbol} = {binding.original} from {place}")

    fused_y = group.value(y)
    cases = group.graph.split_broadcasts(most=8)
    for index, case in enumerate(cases):
        print(f"case {index}: {case.types[fused_y]} when {case.condition}")
    return group.graph.program([cases.selector, fused_y])


def launch(launcher: Program, x_shape: list[int], scale_shape: list[int]) -> None:
    try:
        case, y_shape = launcher(x_shape, scale_shape)
    except ShapeError as refusal:
        print(f"refused: {refusal}")
    else:
        print(f"run: case {case}, y is {list(y_shape)}")


if __name__ == "__main__":
    launcher = compile_launcher()  # The graph is freed here, as the program needs it no longer.
    launch(launcher, [8, 100, 512], [8, 1, 512])
    launch(launcher, [8, 101, 512], [1, 1, 512])
    launch(launcher, [8, 101, 511], [1, 1, 511])
