add_executable(bench_claims claims.c)
target_link_libraries(bench_claims PRIVATE dimexpr::dimexpr_static)
