sluice_add_tests(behaviour
  ../support/checks.cpp
  ../support/steps.cu
  concurrency.cu
  data.cu
  failures.cu
  lifetimes.cu
  loops.cu
  misuse.cu
  reductions.cu
  tasks.cu)
target_sources(behaviour_cpu PRIVATE settings.cpp)
if(SLUICE_CUDA)
  target_sources(behaviour_gpu PRIVATE
    ../support/cuda_steps.cu
    cuda_data.cu
    cuda_failures.cu
    cuda_graph_cache.cu
    cuda_tasks.cu)
endif()
