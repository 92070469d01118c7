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
