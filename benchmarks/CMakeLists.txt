find_package(benchmark CONFIG REQUIRED)

# Both compilers build cases.cu into the one program, so that a single run covers every back end.
add_executable(sluice_benchmarks harness.cpp tbb_baselines.cpp)
sluice_add_host_sources(sluice_benchmarks cases.cu)
if(SLUICE_CUDA)
  target_sources(sluice_benchmarks PRIVATE cases.cu cuda_baselines.cu)
endif()
target_link_libraries(sluice_benchmarks PRIVATE sluice::sluice benchmark::benchmark TBB::tbb)

add_test(NAME benchmarks.compute_the_right_results COMMAND sluice_benchmarks --benchmark_min_time=0.001)
set_tests_properties(benchmarks.compute_the_right_results PROPERTIES TIMEOUT 300)
