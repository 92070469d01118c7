# Each header under include/ compiles alone. The host compiler gets it, unless it is a .cuh or is for a CUDA library.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/include/*.hpp ${PROJECT_SOURCE_DIR}/include/*.cuh)

set(includes -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include)
get_target_property(tbb_includes TBB::tbb INTERFACE_INCLUDE_DIRECTORIES)
set(library_includes ${SLUICE_CCCL_INCLUDE_DIR} ${tbb_includes})
if(SLUICE_CUDA)
  list(APPEND library_includes ${CUDAToolkit_INCLUDE_DIRS})
endif()
list(REMOVE_ITEM library_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}) # Naming these breaks #include_next.
foreach(folder IN LISTS library_includes)
  list(APPEND includes -isystem ${folder})
endforeach()

set(with_host_compiler ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -x c++)
set(with_nvcc ${CMAKE_CUDA_COMPILER} -std=c++20 --extended-lambda --expt-relaxed-constexpr -arch=sm_75 -x cu -ptx
              -o /dev/null)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND with_nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()

foreach(header IN LISTS headers ITEMS sluice/version.hpp)
  set(compiler with_host_compiler)
  set(is_possible TRUE)
  if(header MATCHES "\\.cuh$|/(cub|cublas|cusolver)[._/]")
    set(compiler with_nvcc)
    set(is_possible ${SLUICE_CUDA})
  endif()
  if(header MATCHES "/(cublas|cusolver)[._/]")
    if(NOT TARGET CUDA::${CMAKE_MATCH_1})
      set(is_possible FALSE)
    endif()
  endif()

  # Twice, to try its guard.
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <@header@>\n#include <@header@>\n" @ONLY)
  string(REGEX REPLACE "^sluice/" "headers." name ${header})
  add_test(NAME ${name} COMMAND ${${compiler}} ${includes} ${source})
  if(NOT is_possible)
    set_tests_properties(${name} PROPERTIES DISABLED TRUE)
  endif()
endforeach()
