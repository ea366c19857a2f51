# Makes the target dimexpr_cuda, and sets cuda_objects and cuda_links.
if(DIMEXPR_CUDA)
  find_package(CUDAToolkit 11.8 REQUIRED)
elseif(NOT DEFINED DIMEXPR_CUDA)
  find_package(CUDAToolkit 11.8 QUIET)
endif()
option(DIMEXPR_CUDA "Build the CUDA kernels" ${CUDAToolkit_FOUND})
set(DIMEXPR_CUDA_ARCHITECTURES "" CACHE STRING
    "GPUs to build for, oldest first; the first also gets PTX. If empty, each generation that nvcc knows")

if(NOT DIMEXPR_CUDA)
  add_library(dimexpr_cuda OBJECT cuda/absent.c)
  target_link_libraries(dimexpr_cuda PRIVATE dimexpr_plan)
  target_include_directories(dimexpr_cuda PRIVATE ${PROJECT_SOURCE_DIR})
  set(cuda_objects $<TARGET_OBJECTS:dimexpr_cuda>)
  return()
endif()

# Code for x.0 runs on every x.y, so these cover Turing, Ampere and Ada, Hopper, and both kinds of Blackwell.
set(architectures ${DIMEXPR_CUDA_ARCHITECTURES})
if(NOT architectures)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known
                  COMMAND_ERROR_IS_FATAL ANY)
  foreach(architecture 75 80 90 100 120)
    if(known MATCHES "sm_${architecture}\n")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
endif()

# The kernels use nothing new, so the oldest PTX serves every GPU and is compiled only once.
list(GET architectures 0 oldest)
list(JOIN architectures ",sm_" codes)
# Naming /usr/include would hide the C++ library's own headers.
set(includes "$<FILTER:$<TARGET_PROPERTY:dimexpr_plan,INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
set(cuda_objects ${CMAKE_CURRENT_BINARY_DIR}/cuda_backend.o)
set(report ${CMAKE_CURRENT_BINARY_DIR}/ptxas.txt)

# nvcc is called directly: enabling CUDA as a language would oblige every project that links the static
# library to enable it too. Its report of registers and spills is kept for a test.
add_custom_command(
  OUTPUT ${cuda_objects} ${report}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O3 -arch=compute_${oldest} -code=compute_${oldest},sm_${codes}
          -Xfatbin=-compress-all -Xptxas=-v $<$<BOOL:${DIMEXPR_WERROR}>:-Werror=all-warnings>
          -Xcompiler=-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics
          "-I$<JOIN:${includes},;-I>" -MD -MF ${cuda_objects}.d
          -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda/backend.cu -o ${cuda_objects} 2> ${report} || ! cat ${report}
  DEPENDS cuda/backend.cu
  DEPFILE ${cuda_objects}.d
  COMMENT "Building the CUDA kernels"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(dimexpr_cuda DEPENDS ${cuda_objects})
set_target_properties(dimexpr_cuda PROPERTIES DIMEXPR_REPORT ${report} DIMEXPR_ARCHITECTURES "${architectures}")
# The static runtime opens the driver on first use, so the library loads without one.
set(cuda_links ${CUDA_cudart_static_LIBRARY} ${CMAKE_DL_LIBS} pthread rt)
