# AUTO_DUMP, AUTO_COMPARE and the sluice command, as a user meets them.
if(NOT TARGET sluice_command)
  return()
endif()
find_package(nlohmann_json 3.9 CONFIG REQUIRED)

add_executable(scenario scenario.cpp)
target_link_libraries(scenario PRIVATE sluice::sluice)

add_executable(command_tests
  bisect_test.cpp damage_test.cpp diff_test.cpp files_test.cpp fuzz_test.cpp seeing_test.cpp settings_test.cpp)
set_target_properties(command_tests PROPERTIES UNITY_BUILD ON)
target_include_directories(command_tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(command_tests PRIVATE sluice::sluice test_shell nlohmann_json::nlohmann_json)
# An environment variable of the same name overrides each.
target_compile_definitions(command_tests PRIVATE
  SLUICE_COMMAND_DIR="$<TARGET_FILE_DIR:sluice_command>"
  SLUICE_FIXTURES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  SLUICE_SAMPLES_DIR="$<TARGET_FILE_DIR:planted_bug>"
  SLUICE_SCENARIO_DIR="$<TARGET_FILE_DIR:scenario>")
add_dependencies(command_tests hello planted_bug scenario sluice_command)
sluice_discover_tests(command_tests)
