# Flags for everything that is compiled below this folder.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_DEFAULT_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wmissing-prototypes>")
# Rows of a table leave their trailing fields out.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-missing-field-initializers>)
# GCC warns of any variable that lives across setjmp. Those that DXI_GUARDED assigns are volatile.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-clobbered>)
add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-fno-semantic-interposition>)
# Sizes that are computed in floating point must round as a runtime's do, also on a CPU that can fuse a multiply
# and an add. GCC fuses nothing in ISO C.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang,AppleClang>:-ffp-contract=off>)
if(DIMEXPR_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()

if(DIMEXPR_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${DIMEXPR_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${DIMEXPR_SANITIZE})
endif()
if(DIMEXPR_SANITIZE MATCHES address)
  add_compile_definitions(DXI_POISON_ARENAS)
endif()
if(DIMEXPR_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
endif()

# Link-time optimisation takes a tenth off inference, but compiles the library again for each program that
# links it. A wheel has only two.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
endif()
