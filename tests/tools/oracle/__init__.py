"""Tests dimexpr against onnxruntime.

Judging any model:

    formulas      evaluates dimexpr's formulas, with none of its code
    feeds         makes the inputs of a run
    runtime       runs a model in onnxruntime, in a process of its own
    report        reads what `dimexpr check` claims
    verdicts      compares those claims with a run

Making random graphs:

    recipes/      each describes a valid node of some operators in plain numbers
    registry      holds the recipes, and picks among them
    builder       turns those numbers into constants, sizes, input values and arithmetic on shapes
    draft         holds the graph so far, and runs each new node
    generate      gives a seed's graph, and the bindings to run it at

Putting the two together:

    trial         runs one graph, and finds the node to blame
    explanations  lists the disagreements that are known
    strictness    tells whether a run got through a node that onnxruntime does not check
    survey        runs many graphs, and sorts the disagreements
    reduce        shrinks the graph of one
"""
