if(NOT DIMEXPR_KERNELS)
  return()
endif()
enable_language(CXX)

# The kernels' own source, built for the host against the stand-in headers in host/. Its grid is tiny, so
# that small cases overflow it.
set(emulated ${PROJECT_SOURCE_DIR}/kernels/cuda/backend.cu host/contexts.cu host/emulator.cu host/sectors.cu)
set_source_files_properties(${emulated} PROPERTIES LANGUAGE CXX)
add_executable(cuda_on_host on_host.c cases.c coalescing.c devices.c ${emulated})
target_include_directories(cuda_on_host PRIVATE host)
target_compile_definitions(cuda_on_host PRIVATE DXI_MAX_GRID=3)
target_compile_features(cuda_on_host PRIVATE cxx_std_17)
target_compile_options(cuda_on_host PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-O1;-fno-strict-aliasing;-Wall;-Wextra;-Wno-unknown-pragmas;-Wno-pass-failed>"
  $<$<BOOL:${DIMEXPR_WERROR}>:-Werror>)
dimexpr_link_own_kernels(cuda_on_host dimexpr_portable)
add_test(NAME cuda_on_host COMMAND cuda_on_host)

add_test(NAME cuda_device_script COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/device_script.sh)

if(DIMEXPR_CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_executable(cuda_on_device on_device.c cases.c)
  target_link_libraries(cuda_on_device PRIVATE kernel_support dimexpr::dimexpr_kernels_static CUDA::cudart_static)
  add_test(NAME cuda_on_device COMMAND cuda_on_device)
  set_tests_properties(cuda_on_device PROPERTIES SKIP_RETURN_CODE 77)

  get_target_property(architectures dimexpr_cuda DIMEXPR_ARCHITECTURES)
  list(JOIN architectures "," architectures)
  add_test(NAME cuda_no_spills COMMAND ${CMAKE_COMMAND} -DREPORT=$<TARGET_PROPERTY:dimexpr_cuda,DIMEXPR_REPORT>
           -DARCHITECTURES=${architectures} -P ${CMAKE_CURRENT_SOURCE_DIR}/no_spills.cmake)
endif()
