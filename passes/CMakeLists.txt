file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_passes SOURCES ${sources} USES dimexpr_infer LINKS m)
