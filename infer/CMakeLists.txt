file(GLOB sources CONFIGURE_DEPENDS *.c finish/*.c fusion/*.c rules/*.c)
dimexpr_add_layer(dimexpr_infer SOURCES ${sources} registry.h USES dimexpr_simplify LINKS m)

add_subdirectory(report)
add_subdirectory(onnx)
