find_package(Threads REQUIRED)
dimexpr_add_tests(threads . Threads::Threads)
