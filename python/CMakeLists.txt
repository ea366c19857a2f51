find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(dimexpr_python MODULE ${sources})
target_link_libraries(dimexpr_python PRIVATE dimexpr::dimexpr_formats_static dimexpr::dimexpr_kernels_static Python::Module)
# Another copy of dimexpr in the process must not be mixed up with this one.
dimexpr_hide_static_libraries(dimexpr_python)
set_target_properties(dimexpr_python PROPERTIES OUTPUT_NAME _native PREFIX "")
# A free-threaded Python has no limited API. Its ABI tag has a "t" after the version.
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set_target_properties(dimexpr_python PROPERTIES SUFFIX .${Python_SOABI}.so)
else()
  target_compile_definitions(dimexpr_python PRIVATE Py_LIMITED_API=0x030B0000)
  set_target_properties(dimexpr_python PROPERTIES SUFFIX .abi3.so)
endif()
install(TARGETS dimexpr_python DESTINATION dimexpr COMPONENT python)
