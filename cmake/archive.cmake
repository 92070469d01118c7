# `cpack` makes an archive of what `cmake --install` installs, which works wherever it is unpacked.
set(flavour cpu)
if(SLUICE_CUDA)
  set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
endif()
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" platform)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME sluice-${PROJECT_VERSION}-${platform}-${flavour})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME sluice-${PROJECT_VERSION}-source)
string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build[^/]*|\\.deps|\\.git)(/|$)")
include(CPack)
