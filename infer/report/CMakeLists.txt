file(GLOB sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_report SOURCES ${sources} USES dimexpr_infer)
