find_package(GTest CONFIG REQUIRED)

# Optimizing a test takes far longer than running it. Device code and the library are optimized all the same.
foreach(language CXX CUDA)
  foreach(config RELEASE RELWITHDEBINFO)
    string(REGEX REPLACE "-O[23]" "" CMAKE_${language}_FLAGS_${config} "${CMAKE_${language}_FLAGS_${config}}")
  endforeach()
endforeach()

# sluice_add_tests(<name> <source>...)
#
# Builds <name>_cpu with the host compiler and, with CUDA, <name>_gpu with nvcc. See support/backends.hpp.
function(sluice_add_tests name)
  set(programs ${name}_cpu)
  add_executable(${name}_cpu)
  sluice_add_host_sources(${name}_cpu ${ARGN})
  if(SLUICE_CUDA)
    add_executable(${name}_gpu ${ARGN})
    list(APPEND programs ${name}_gpu)
  else()
    target_compile_definitions(${name}_cpu PRIVATE SLUICE_TEST_WITHOUT_CUDA)
  endif()
  foreach(program IN LISTS programs)
    target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${program} PRIVATE sluice::sluice GTest::gmock GTest::gtest_main)
    set(discovery TEST_PREFIX ${program}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
    gtest_discover_tests(${program} ${discovery} TEST_FILTER -*huge* PROPERTIES TIMEOUT 300)
    # Two of these at once might not fit in memory.
    gtest_discover_tests(${program} ${discovery} TEST_FILTER *huge* PROPERTIES TIMEOUT 300 RESOURCE_LOCK memory)
  endforeach()
endfunction()

include(GoogleTest)
add_subdirectory(behaviour)
add_subdirectory(random)
add_subdirectory(samples)
add_subdirectory(package)
add_subdirectory(plan)
