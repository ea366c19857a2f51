dimexpr_add_tests(passes .)
target_compile_definitions(test_passes PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples/models/")
