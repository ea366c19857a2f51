dimexpr_add_tests(core . ${CMAKE_DL_LIBS})
target_compile_definitions(test_core PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
