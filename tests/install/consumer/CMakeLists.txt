# A user's project. It takes dimexpr from an installation, or from DIMEXPR_SOURCE if that is set.
cmake_minimum_required(VERSION 3.25)
project(consumer C)

if(DIMEXPR_SOURCE)
  add_subdirectory(${DIMEXPR_SOURCE} dimexpr EXCLUDE_FROM_ALL)
else()
  find_package(dimexpr 1.0 REQUIRED)
endif()

foreach(kind "" _static)
  add_executable(compiler${kind} compiler.c)
  target_link_libraries(compiler${kind} PRIVATE dimexpr::dimexpr${kind})
  if(TARGET dimexpr::dimexpr_kernels)
    add_executable(variance${kind} variance.c)
    target_link_libraries(variance${kind} PRIVATE dimexpr::dimexpr_kernels${kind})
  endif()
endforeach()
