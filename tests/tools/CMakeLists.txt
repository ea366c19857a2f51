add_executable(list_operators list_operators.c)
target_include_directories(list_operators PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(list_operators PRIVATE dimexpr::dimexpr_formats_static)

set(lister $<TARGET_FILE:list_operators>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(lister ${CMAKE_CURRENT_BINARY_DIR}/emulated_list_operators)
  dimexpr_add_emulator_script(${lister} $<TARGET_FILE:list_operators>)
endif()

foreach(topic operators pytorch paddle)
  set(arguments -DLISTER=${lister} -DPAGE=${PROJECT_SOURCE_DIR}/docs/${topic}.md
                -P ${CMAKE_CURRENT_SOURCE_DIR}/operator_page.cmake)
  add_test(NAME ${topic}_page COMMAND ${CMAKE_COMMAND} ${arguments})
  list(APPEND updates COMMAND ${CMAKE_COMMAND} -DUPDATE=ON ${arguments})
endforeach()
add_custom_target(update_operator_page ${updates} DEPENDS list_operators VERBATIM)
