dimexpr_add_tests(onnx .)
target_compile_definitions(test_onnx PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples/models/")
