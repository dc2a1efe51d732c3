# Sets `result` to the programs and libraries that `directory` and the folders below it define.
function(selvage_targets_below result directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(folders DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(folder IN LISTS folders)
    selvage_targets_below(below "${folder}")
    list(APPEND targets ${below})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# All that is installed, and none of the tests.
selvage_targets_below(product "${PROJECT_SOURCE_DIR}")
add_custom_target(selvage_product)
add_dependencies(selvage_product ${product})
