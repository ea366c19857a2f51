dimexpr_add_tests(simplify .)
