cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

option(WITH_CUDA "Enable the CUDA language" OFF)
if(WITH_CUDA)
  enable_language(CUDA)
endif()

find_package(sluice 0.1 REQUIRED)
enable_testing()

add_executable(cpu_tasks cpu_tasks.cpp)
target_link_libraries(cpu_tasks PRIVATE sluice::sluice)
add_test(NAME cpu_tasks COMMAND cpu_tasks)

sluice_add_executable(either_processor either_processor.cu)
add_test(NAME either_processor COMMAND either_processor)
add_test(NAME either_processor_on_the_cpu
         COMMAND ${CMAKE_COMMAND} -E env SLUICE_BACKEND=cpu $<TARGET_FILE:either_processor>)
