dimexpr_find(GMP gmp.h gmp libgmp-dev)
dimexpr_find(UTF8PROC utf8proc.h utf8proc libutf8proc-dev)

file(GLOB sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_core SOURCES ${sources} LINKS ${GMP_LIBRARY} ${UTF8PROC_LIBRARY})
target_include_directories(dimexpr_core SYSTEM PUBLIC ${GMP_INCLUDE_DIR} PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_compile_definitions(dimexpr_core PRIVATE DXI_MAY_UNWIND DXI_VERSION="${PROJECT_VERSION}")
