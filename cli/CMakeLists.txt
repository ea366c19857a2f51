# All but main(), so that another program can hold the command too.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(dimexpr_command STATIC ${sources})
target_include_directories(dimexpr_command PUBLIC .)
target_include_directories(dimexpr_command SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(dimexpr_command PUBLIC dimexpr::dimexpr_formats_static PRIVATE ${JANSSON_LIBRARY})

add_executable(dimexpr_cli main.c)
target_link_libraries(dimexpr_cli PRIVATE dimexpr_command)
set_target_properties(dimexpr_cli PROPERTIES OUTPUT_NAME dimexpr RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS dimexpr_cli COMPONENT command)

# pip puts the command apart from the package's files, so in a wheel it is one file.
if(LINUX AND NOT SKBUILD)
  include(${PROJECT_SOURCE_DIR}/formats/torch/module/Module.cmake)
  dimexpr_unzip_on_demand(dimexpr_cli)
endif()
