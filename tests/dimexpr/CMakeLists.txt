dimexpr_add_tests(core .)
