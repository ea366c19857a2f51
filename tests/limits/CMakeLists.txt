dimexpr_add_tests(limits .)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_limits PRIVATE EMULATED) # As under a sanitizer, the longest cases shrink.
endif()
