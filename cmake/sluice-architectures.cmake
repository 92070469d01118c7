# Sluice's kernels need compute capability 7.0. CUDA 12 defaults to 5.2, and conda's list starts at 5.0, so a project
# that chose no architecture would not compile.
function(sluice_drop_old_architectures)
  set(usable ${CMAKE_CUDA_ARCHITECTURES})
  list(FILTER usable EXCLUDE REGEX "^[1-6][0-9](-|$)")
  if("${usable}" STREQUAL "${CMAKE_CUDA_ARCHITECTURES}")
    return()
  endif()
  if(NOT usable)
    set(usable 75-virtual 90)
  endif()
  message(STATUS "Sluice needs compute capability 7.0: compiling for ${usable} instead of ${CMAKE_CUDA_ARCHITECTURES}")
  set(CMAKE_CUDA_ARCHITECTURES "${usable}" CACHE STRING "The GPU architectures to compile for" FORCE)
  set(CMAKE_CUDA_ARCHITECTURES "${usable}" PARENT_SCOPE)
endfunction()

if(SLUICE_CUDA AND CMAKE_CUDA_COMPILER_LOADED)
  sluice_drop_old_architectures()
endif()
