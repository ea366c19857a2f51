find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(dimexpr_python MODULE ${sources})
target_link_libraries(dimexpr_python PRIVATE dimexpr::dimexpr_formats_static dimexpr::dimexpr_kernels_static Python::Module)
target_compile_definitions(dimexpr_python PRIVATE Py_LIMITED_API=0x030B0000)
# Another copy of dimexpr in the process must not be mixed up with this one.
target_link_options(dimexpr_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(dimexpr_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so)
install(TARGETS dimexpr_python DESTINATION dimexpr COMPONENT python)
