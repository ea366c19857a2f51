# What find_package() and pkg-config read. The exported targets name the libraries that they link by
# path, so they need no find_dependency().
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dimexpr)
install(EXPORT dimexpr NAMESPACE dimexpr:: FILE dimexprConfig.cmake DESTINATION ${package_folder}
        COMPONENT development)
write_basic_package_version_file(dimexprConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/dimexprConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT development)

function(dimexpr_add_pkg_config name requires)
  get_target_property(links ${name} LINK_LIBRARIES)
  list(REMOVE_ITEM links ${requires})
  list(TRANSFORM links PREPEND -l REGEX "^[^/-]")
  list(JOIN links " " private_libraries)
  # Paths start from the file's own folder, so that an installed tree can be moved.
  file(RELATIVE_PATH to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT development)
endfunction()

dimexpr_add_pkg_config(dimexpr "")
if(DIMEXPR_FORMATS)
  dimexpr_add_pkg_config(dimexpr_formats dimexpr)
endif()
if(DIMEXPR_KERNELS)
  dimexpr_add_pkg_config(dimexpr_kernels dimexpr)
endif()
