dimexpr_add_tests(limits .)
