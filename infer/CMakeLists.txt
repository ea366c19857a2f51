file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_infer SOURCES ${sources} USES dimexpr_simplify LINKS m)
# Rules pass shapes by value, and the C library copies one faster than GCC's inline `rep movs`.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(dimexpr_infer PRIVATE -mstringop-strategy=libcall)
endif()
