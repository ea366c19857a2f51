"""Tests dimexpr against onnxruntime.

formulas   evaluates dimexpr's formulas, with none of its code
feeds      makes the inputs of a run
runtime    runs a model in onnxruntime, in a process of its own
report     reads what `dimexpr check` claims
verdicts   compares those claims with a run
"""
