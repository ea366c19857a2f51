# Has a program load libzip only when it meets an archive. module.h says why.
function(dimexpr_unzip_on_demand program)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(dimexpr_unzip MODULE ${here}/exports.c ${here}/../archive.c ${here}/../../lowering/json.c)
  add_library(dimexpr_unzip_loader OBJECT ${here}/loader.c)
  foreach(target dimexpr_unzip dimexpr_unzip_loader)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/dimexpr/include)
    target_include_directories(${target} SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
  endforeach()
  target_link_libraries(dimexpr_unzip PRIVATE ${JANSSON_LIBRARY} ${ZIP_LIBRARY})
  set_target_properties(dimexpr_unzip PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS dimexpr_unzip DESTINATION ${CMAKE_INSTALL_LIBDIR}/dimexpr COMPONENT command)

  # The loader is linked first, so archive.c stays in its static library and libzip is not needed.
  target_link_libraries(${program} PRIVATE dimexpr_unzip_loader ${CMAKE_DL_LIBS})
  target_link_options(${program} PRIVATE LINKER:--as-needed)
  add_dependencies(${program} dimexpr_unzip)
  # The module calls the program's copy of the library. It lies beside the program until they are installed.
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON BUILD_WITH_INSTALL_RPATH ON)
  set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH $ORIGIN $ORIGIN/${to_libraries}/dimexpr)
endfunction()
