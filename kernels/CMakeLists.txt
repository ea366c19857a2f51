find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "dlpack/dlpack.h was not found. On Debian or Ubuntu, install libdlpack-dev.")
endif()

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # Each set of loops keeps its own instruction set and flags.

set(links m)
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  list(APPEND links ${OpenMP_C_LIBRARIES})
  set_source_files_properties(cpu/backend.c PROPERTIES COMPILE_FLAGS ${OpenMP_C_FLAGS})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_plan SOURCES ${sources} cpu/backend.c cpu/broadcast.c cpu/reader.c cpu/reduce.c cpu/tiling.c
                  USES dimexpr_passes LINKS ${links})
target_include_directories(dimexpr_plan SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
# Elements are moved as integers of their width, whatever they are.
target_compile_options(dimexpr_plan PRIVATE -fno-strict-aliasing)
dimexpr_add_library(dimexpr_kernels LAYERS dimexpr_plan USES dimexpr)

# Compiles the CPU loops as an object library that defines dxi_ISA_loops. Further arguments are flags.
function(dimexpr_add_loops name isa vector_bytes)
  add_library(${name} OBJECT ${PROJECT_SOURCE_DIR}/kernels/cpu/loops.c)
  target_link_libraries(${name} PRIVATE dimexpr_plan)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE DXI_LOOPS=dxi_${isa}_loops DXI_VECTOR_BYTES=${vector_bytes})
  if(DIMEXPR_SANITIZE)
    target_compile_definitions(${name} PRIVATE DXI_ONE_COPY)
  endif()
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -fno-math-errno -fno-trapping-math
                                         -ffp-contract=fast ${ARGN})
endfunction()

dimexpr_add_loops(dimexpr_portable portable 16)
set(optional_loops "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  dimexpr_add_loops(dimexpr_avx2 avx2 32 -mavx2 -mfma -mf16c)
  dimexpr_add_loops(dimexpr_avx512 avx512 64 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mf16c
                    -mprefer-vector-width=512)
  set(optional_loops $<TARGET_OBJECTS:dimexpr_avx2> $<TARGET_OBJECTS:dimexpr_avx512>)
endif()
set_target_properties(dimexpr_plan PROPERTIES DIMEXPR_OPTIONAL_LOOPS "${optional_loops}")

include(cuda/Cuda.cmake)
foreach(library dimexpr_kernels dimexpr_kernels_static)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:dimexpr_portable> ${optional_loops} ${cuda_objects})
  target_link_libraries(${library} PRIVATE ${cuda_links})
  target_include_directories(${library} SYSTEM PUBLIC $<BUILD_INTERFACE:${DLPACK_INCLUDE_DIR}>)
  add_dependencies(${library} dimexpr_cuda)
endforeach()
