file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_simplify SOURCES ${sources} USES dimexpr_core)
target_compile_definitions(dimexpr_simplify PRIVATE DXI_MAY_UNWIND)
