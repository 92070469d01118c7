find_package(GTest CONFIG REQUIRED)

# Optimizing a test takes far longer than running it. Device code and the library are optimized all the same.
foreach(language CXX CUDA)
  foreach(config RELEASE RELWITHDEBINFO)
    string(REGEX REPLACE "-O[23]" "" CMAKE_${language}_FLAGS_${config} "${CMAKE_${language}_FLAGS_${config}}")
  endforeach()
endforeach()

add_library(test_checks STATIC support/checks.cpp support/inspected_runs.cpp)
target_include_directories(test_checks PUBLIC .)
target_link_libraries(test_checks PUBLIC sluice::sluice GTest::gmock GTest::gtest_main)

add_library(test_shell STATIC support/shell.cpp)
target_include_directories(test_shell PUBLIC .)
target_compile_features(test_shell PUBLIC cxx_std_20)
target_link_libraries(test_shell PUBLIC GTest::gmock GTest::gtest_main)

function(sluice_discover_tests program)
  gtest_discover_tests(${program} TEST_PREFIX ${program}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       PROPERTIES TIMEOUT 300 ${ARGN})
endfunction()

# sluice_add_tests(<name> <source>... [PROPERTIES <test property> <value>...])
#
# Builds <name>_cpu with the host compiler and, with CUDA, <name>_gpu with nvcc. See support/backends.hpp.
function(sluice_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" PROPERTIES)
  set(programs ${name}_cpu)
  add_executable(${name}_cpu)
  sluice_add_host_sources(${name}_cpu ${arg_UNPARSED_ARGUMENTS})
  if(SLUICE_CUDA)
    add_executable(${name}_gpu ${arg_UNPARSED_ARGUMENTS})
    list(APPEND programs ${name}_gpu)
  else()
    target_compile_definitions(${name}_cpu PRIVATE SLUICE_TEST_WITHOUT_CUDA)
  endif()
  foreach(program IN LISTS programs)
    target_link_libraries(${program} PRIVATE test_checks)
    sluice_discover_tests(${program} ${arg_PROPERTIES})
  endforeach()
endfunction()

include(GoogleTest)
add_subdirectory(behaviour)
add_subdirectory(command)
add_subdirectory(compile_errors)
add_subdirectory(inspect)
add_subdirectory(package)
add_subdirectory(plan)
add_subdirectory(programs)
add_subdirectory(random)
add_subdirectory(samples)
