if(DIMEXPR_CLI)
  dimexpr_add_tests(cli .)
  add_dependencies(test_cli dimexpr_cli)
  target_compile_definitions(test_cli PRIVATE COMMAND_FOLDER="$<TARGET_FILE_DIR:dimexpr_cli>"
                                              EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples/models")
endif()
