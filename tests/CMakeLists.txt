find_package(GTest CONFIG REQUIRED)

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
    gtest_discover_tests(${program} TEST_PREFIX ${program}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                         PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

include(GoogleTest)
add_subdirectory(behaviour)
add_subdirectory(random)
add_subdirectory(samples)
add_subdirectory(package)
add_subdirectory(plan)
