if(NOT DIMEXPR_KERNELS)
  return()
endif()
find_package(Threads REQUIRED)
dimexpr_add_tests(kernels . kernel_support dimexpr::dimexpr_kernels_static ${GMP_LIBRARY} Threads::Threads)

# The AVX-512 build's 64-byte vectors, lowered to instructions that every CPU has, in the place of the
# portable loops.
dimexpr_add_loops(wide_loops portable 64 -DDXI_ONE_COPY -Wno-psabi)
add_executable(test_kernels_wide random.c ${PROJECT_SOURCE_DIR}/kernels/cuda/absent.c)
dimexpr_link_own_kernels(test_kernels_wide wide_loops)
target_link_libraries(test_kernels_wide PRIVATE test_main)
target_compile_options(test_kernels_wide PRIVATE -Wno-missing-prototypes)
add_test(NAME kernels_64_byte_vectors COMMAND test_kernels_wide --filter random/portable)
