include(CheckLinkerFlag)
check_linker_flag(C LINKER:--exclude-libs,ALL DIMEXPR_HAS_EXCLUDE_LIBS)

# Keeps a shared object from exporting what it takes from static libraries, where the linker can.
function(dimexpr_hide_static_libraries target)
  if(DIMEXPR_HAS_EXCLUDE_LIBS)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
endfunction()

# A layer is one folder's objects. Its public headers are in include/; it finds private ones by
# their path from the project's root.
function(dimexpr_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  set_target_properties(${name} PROPERTIES DIMEXPR_LINKS "${arg_LINKS}")
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT development PATTERN internal.h EXCLUDE)
endfunction()

# Joins layers into dimexpr::NAME, which is shared, and dimexpr::NAME_static. USES names other
# libraries that were made here.
function(dimexpr_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LAYERS;USES")
  add_library(${name} SHARED)
  add_library(${name}_static STATIC)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                           INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  dimexpr_hide_static_libraries(${name})
  foreach(used IN LISTS arg_USES)
    target_link_libraries(${name} PUBLIC ${used})
    target_link_libraries(${name}_static PUBLIC ${used}_static)
  endforeach()
  foreach(target ${name} ${name}_static)
    add_library(dimexpr::${target} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    foreach(layer IN LISTS arg_LAYERS)
      get_target_property(folder ${layer} SOURCE_DIR)
      get_target_property(links ${layer} DIMEXPR_LINKS)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${layer}>)
      target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}/include>)
      target_link_libraries(${target} PRIVATE ${links})
    endforeach()
  endforeach()
  install(TARGETS ${name} ${name}_static EXPORT dimexpr COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# Finds a library that ships no usable CMake package, and names the Debian package if it is missing.
# Further arguments go to find_path().
function(dimexpr_find variable header library package)
  find_path(${variable}_INCLUDE_DIR ${header} ${ARGN})
  find_library(${variable}_LIBRARY ${library})
  if(NOT ${variable}_INCLUDE_DIR OR NOT ${variable}_LIBRARY)
    message(FATAL_ERROR "${header} or lib${library} was not found. On Debian or Ubuntu, install ${package}.")
  endif()
endfunction()
