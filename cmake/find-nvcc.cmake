# Sets SLUICE_NVCC to an nvcc of CUDA 12.8 or later, if there is one. Distributions put older ones on the PATH, and
# NVIDIA's installers leave theirs off it.
function(sluice_check_nvcc result candidate)
  execute_process(COMMAND ${candidate} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9.]+)" OR CMAKE_MATCH_1 VERSION_LESS 12.8)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(SLUICE_NVCC nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
  PATHS /usr/local/cuda
  PATH_SUFFIXES bin
  VALIDATOR sluice_check_nvcc
  NO_CACHE)
