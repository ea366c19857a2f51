# Shows that tests/main.c turns a worker's leak into a failed run.
if(DIMEXPR_SANITIZE MATCHES address)
  dimexpr_add_tests(planted_leak .)
  set_tests_properties(planted_leak PROPERTIES WILL_FAIL ON)
endif()
