sluice_add_tests(data
  devices.cu eviction.cu faults.cu frozen.cu hints.cu partitions.cu relaxed.cu resources.cu user_views.cu)
foreach(processor cpu gpu)
  if(TARGET data_${processor})
    target_link_libraries(data_${processor} PRIVATE test_steps_${processor})
    target_include_directories(data_${processor} PRIVATE ${PROJECT_SOURCE_DIR}/lib) # For execute/copy_faults.hpp.
  endif()
endforeach()
