"""Classes of dtypes. The first of each is the most likely."""

FLOATS = ("float32", "float32", "float64", "float16")
INTEGERS = ("int64", "int32", "uint8", "int8")
NUMBERS = ("float32", "int64", "float64", "int32", "float16", "uint8")
ANY = (*NUMBERS, "bool", "int8", "object")
BYTES = ("uint8", "int8")
STRING = ("object",)
