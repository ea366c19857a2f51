find_package(Threads REQUIRED)
add_executable(test_threads threads.c)
target_link_libraries(test_threads PRIVATE test_support Threads::Threads)
add_test(NAME threads COMMAND test_threads)
