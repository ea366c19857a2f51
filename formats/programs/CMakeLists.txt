dimexpr_find(JANSSON jansson.h jansson libjansson-dev)
dimexpr_find(ZIP zip.h zip libzip-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c ../lowering/*.c ../paddle/*.c ../torch/*.c)
list(FILTER sources EXCLUDE REGEX "/torch/module/[^/]*$")
dimexpr_add_layer(dimexpr_programs SOURCES ${sources} USES dimexpr_models LINKS ${JANSSON_LIBRARY} ${ZIP_LIBRARY} m)
target_include_directories(dimexpr_programs SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
