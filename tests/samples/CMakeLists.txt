add_executable(samples_tests matrix_market_test.cpp programs_test.cpp)
target_link_libraries(samples_tests PRIVATE sluice_sample_sparse sluice::sluice test_shell)
target_compile_definitions(samples_tests PRIVATE SLUICE_SAMPLES_DIR="$<TARGET_FILE_DIR:cg>")
add_dependencies(samples_tests cg heat hello newton pagerank replay)
gtest_discover_tests(samples_tests TEST_PREFIX samples. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     PROPERTIES TIMEOUT 300)
