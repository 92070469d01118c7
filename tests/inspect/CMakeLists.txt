sluice_add_tests(inspect checks.cu recording.cu refactors.cu CPU structure.cpp tolerances.cpp types.cpp)
