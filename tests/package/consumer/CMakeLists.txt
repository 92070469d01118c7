cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

option(WITH_CUDA "Enable the CUDA language" OFF)
if(WITH_CUDA)
  enable_language(CUDA)
endif()

set(GIT_URL "" CACHE STRING "Where to fetch Sluice from. Without it, Sluice must be installed")
if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(sluice GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(sluice)
else()
  find_package(sluice 0.1 REQUIRED)
endif()
enable_testing()

add_executable(cpu_tasks cpu_tasks.cpp)
target_link_libraries(cpu_tasks PRIVATE sluice::sluice)
if(sluice_VERSION)
  target_compile_definitions(cpu_tasks PRIVATE PACKAGE_VERSION="${sluice_VERSION}")
endif()
add_test(NAME cpu_tasks COMMAND cpu_tasks)

sluice_add_executable(either_processor either_processor.cu)
add_test(NAME either_processor COMMAND either_processor)
add_test(NAME either_processor_on_the_cpu
         COMMAND ${CMAKE_COMMAND} -E env SLUICE_BACKEND=cpu $<TARGET_FILE:either_processor>)

# tools/test-packages puts the sample here.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cg.cu)
  file(GLOB sparse_sources sparse/*.cpp)
  add_library(sparse STATIC ${sparse_sources})
  target_include_directories(sparse PUBLIC .)
  target_compile_features(sparse PRIVATE cxx_std_20)
  set_target_properties(sparse PROPERTIES UNITY_BUILD ON)
  sluice_add_executable(cg cg.cu LINK sparse)
endif()
