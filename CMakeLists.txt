cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 DESCRIPTION "Sequential task flow for CUDA and oneTBB" LANGUAGES CXX)

include(CheckLanguage)
include(GNUInstallDirs)

if(NOT DEFINED SLUICE_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(nvcc_found ON)
  endif()
endif()
option(SLUICE_CUDA "Build the CUDA back ends (needs nvcc, but no GPU)" ${nvcc_found})
option(BUILD_TESTING "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_WERROR "Treat warnings in Sluice's own code as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if(SLUICE_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Code for Hopper, which newer GPUs compile when they load it. Older ones compile the Turing code.
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "The GPU architectures to compile for")
  endif()
  enable_language(CUDA)
endif()

include(cmake/sluice-dependencies.cmake)
include(cmake/sluice-functions.cmake)
include(cmake/warnings.cmake)

add_subdirectory(lib)
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(samples)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(benchmarks)
  endif()
endif()
