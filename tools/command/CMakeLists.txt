find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)

add_executable(sluice_command bisect.cpp devices.cpp main.cpp progress.cpp report_html.cpp report_json.cpp show.cpp)
target_include_directories(sluice_command PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(sluice_command PRIVATE sluice::sluice CLI11::CLI11 nlohmann_json::nlohmann_json)
# The work is done in the library, and optimizing CLI11 would take longer than building that.
target_compile_options(sluice_command PRIVATE -O0)
set_target_properties(sluice_command PROPERTIES
  OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools UNITY_BUILD ON)
