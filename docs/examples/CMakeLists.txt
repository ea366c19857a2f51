add_executable(example_compiler compiler.c)
target_link_libraries(example_compiler PRIVATE dimexpr::dimexpr)

if(DIMEXPR_KERNELS)
  add_executable(example_variance variance.c)
  target_link_libraries(example_variance PRIVATE dimexpr::dimexpr_kernels)
endif()

if(DIMEXPR_FORMATS)
  add_executable(example_program program.c)
  target_link_libraries(example_program PRIVATE dimexpr::dimexpr_formats)
endif()
