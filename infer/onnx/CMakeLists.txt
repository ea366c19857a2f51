dimexpr_find(NANOPB pb_decode.h protobuf-nanopb libnanopb-dev)

file(GLOB sources CONFIGURE_DEPENDS *.c)
dimexpr_add_layer(dimexpr_onnx SOURCES ${sources} USES dimexpr_report LINKS ${NANOPB_LIBRARY})
target_include_directories(dimexpr_onnx SYSTEM PRIVATE ${NANOPB_INCLUDE_DIR})
