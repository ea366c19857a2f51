dimexpr_add_tests(infer .)
