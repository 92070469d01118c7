sluice_add_tests(behaviour
  ../support/steps.cu
  bodies.cu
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

sluice_add_tests(large large_data.cu PROPERTIES RESOURCE_LOCK memory)
target_compile_options(large_cpu PRIVATE -O2) # Its loops would otherwise take minutes.
