dimexpr_add_tests(formats . dimexpr::dimexpr_formats_static)
target_compile_definitions(test_formats PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples/models/")
