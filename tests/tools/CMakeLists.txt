add_executable(list_operators list_operators.c)
target_link_libraries(list_operators PRIVATE dimexpr::dimexpr_static)

set(arguments -DLISTER=$<TARGET_FILE:list_operators> -DPAGE=${PROJECT_SOURCE_DIR}/docs/operators.md
              -P ${CMAKE_CURRENT_SOURCE_DIR}/operator_page.cmake)
add_test(NAME operator_page COMMAND ${CMAKE_COMMAND} ${arguments})
add_custom_target(update_operator_page COMMAND ${CMAKE_COMMAND} -DUPDATE=ON ${arguments} DEPENDS list_operators VERBATIM)
