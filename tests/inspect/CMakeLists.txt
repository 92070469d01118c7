sluice_add_tests(inspect checks.cu recording.cu refactors.cu)
# How runs are aligned and judged does not depend on the back end.
target_sources(inspect_cpu PRIVATE structure.cpp tolerances.cpp types.cpp)
if(TARGET inspect_gpu)
  set_target_properties(inspect_gpu PROPERTIES UNITY_BUILD ON)
endif()
set_target_properties(inspect_cpu PROPERTIES UNITY_BUILD ON)
