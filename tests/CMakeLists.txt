dimexpr_find(CRITERION criterion/criterion.h criterion libcriterion-dev)

if(DIMEXPR_SANITIZE)
  add_compile_definitions(SANITIZED) # Tests shrink their longest cases.
endif()

# Generators and oracles that the fuzz targets share, so nothing in support/ uses Criterion.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
# This oracle reaches into the algebra.
set_source_files_properties(support/formula_oracle.c PROPERTIES COMPILE_DEFINITIONS DXI_MAY_UNWIND)
target_link_libraries(test_support PUBLIC dimexpr::dimexpr_static m)

if(DIMEXPR_KERNELS)
  # Objects, so that a program can choose which kernels they call.
  file(GLOB support CONFIGURE_DEPENDS support/kernels/*.c)
  add_library(kernel_support OBJECT ${support})
  target_link_libraries(kernel_support PUBLIC test_support dimexpr_plan)
  # A fuzzer that traces the reference is slow, and is drawn to large cases.
  target_compile_options(kernel_support PRIVATE $<$<BOOL:${DIMEXPR_FUZZ}>:-fno-sanitize=fuzzer-no-link>)
endif()

# Links the kernels piece by piece, with `portable` as their portable loops and no CUDA back end.
function(dimexpr_link_own_kernels target portable)
  get_target_property(loops dimexpr_plan DIMEXPR_OPTIONAL_LOOPS)
  target_sources(${target} PRIVATE ${loops})
  target_link_libraries(${target} PRIVATE kernel_support dimexpr_plan ${portable})
endfunction()

# Writes a script that runs the emulator. Further arguments come before the script's own.
function(dimexpr_add_emulator_script path)
  set(words ${CMAKE_CROSSCOMPILING_EMULATOR} ${ARGN})
  list(JOIN words "' '" command)
  file(GENERATE OUTPUT ${path} CONTENT "#!/bin/sh\nexec '${command}' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

add_library(test_main OBJECT main.c emulator.c)
target_link_libraries(test_main PUBLIC ${CRITERION_LIBRARY})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  dimexpr_add_emulator_script(emulate)
  target_compile_definitions(test_main PRIVATE EMULATOR_SCRIPT="${CMAKE_CURRENT_BINARY_DIR}/emulate")
endif()

# Makes the .c files of one folder a Criterion program. Further arguments are libraries.
function(dimexpr_add_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE test_main test_support ${ARGN})
  target_compile_options(test_${name} PRIVATE -Wno-missing-prototypes)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
