file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_simplify SOURCES ${sources} USES dimexpr_core)
