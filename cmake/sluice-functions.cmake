# sluice_add_host_sources(<target> <source>...)
#
# Adds sources to a target for the host compiler to build, whatever their extension.
function(sluice_add_host_sources target)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    if(source MATCHES "\\.cu$")
      # A file has one language in a folder, so the host compiler gets it through another.
      cmake_path(GET source FILENAME name)
      string(MD5 unique "${source}")
      string(SUBSTRING "${unique}" 0 8 unique)
      set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/host_sources/${unique}/${name}.cpp")
      file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"@source@\"  // NOLINT\n" @ONLY)
      set(source "${wrapper}")
    endif()
    target_sources(${target} PRIVATE "${source}")
  endforeach()
endfunction()

# sluice_add_executable(<name> <source>... [LINK <library>...])
#
# Builds a program that runs with or without a GPU. If the project has enabled CUDA and Sluice was built with it,
# nvcc builds <name> and the host compiler <name>.cpu, and <name> starts <name>.cpu when no GPU is to be used.
# Keep the two in one folder. Otherwise the host compiler builds <name>.
function(sluice_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  set(host_target ${name})
  if(TARGET sluice::cpu_twin AND CMAKE_CUDA_COMPILER_LOADED)
    set(host_target ${name}.cpu)
    add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(${name} PRIVATE sluice::cpu_twin sluice::sluice ${arg_LINK})
    add_dependencies(${name} ${host_target})
  endif()
  add_executable(${host_target})
  sluice_add_host_sources(${host_target} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${host_target} PRIVATE sluice::sluice ${arg_LINK})
endfunction()
