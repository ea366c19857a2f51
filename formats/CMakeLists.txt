dimexpr_find(NANOPB pb_decode.h protobuf-nanopb libnanopb-dev PATH_SUFFIXES nanopb)

file(GLOB sources CONFIGURE_DEPENDS *.c model/*.c onnx/*.c)
dimexpr_add_layer(dimexpr_models SOURCES ${sources} USES dimexpr_passes LINKS ${NANOPB_LIBRARY})
target_include_directories(dimexpr_models SYSTEM PRIVATE ${NANOPB_INCLUDE_DIR})

if(DIMEXPR_FORMATS)
  add_subdirectory(programs)
endif()
