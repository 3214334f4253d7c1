# The program `skerry`, and the drop-in tools, which are links to it.
add_subdirectory(page)

file(GLOB sources CONFIGURE_DEPENDS skerry/*.cpp compat/*.cpp)
add_executable(skerry ${sources})
target_include_directories(skerry PRIVATE .)
target_link_libraries(skerry PRIVATE skerry_api skerry_compat MLIROptLib)
target_precompile_headers(skerry REUSE_FROM skerry_dialects)
file(CONFIGURE OUTPUT skerry/version.h CONTENT "#define SKERRY_VERSION \"${PROJECT_VERSION}\"\n")
target_include_directories(skerry SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
if(SKERRY_STATIC)
  target_link_options(skerry PRIVATE -static)
  # It keeps ops close together in memory, which saves a third of the time on large graphs.
  find_library(TCMALLOC_ARCHIVE libtcmalloc_minimal.a REQUIRED)
  target_link_libraries(skerry PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${TCMALLOC_ARCHIVE}>)
endif()

# The drop-in tools are the same program under other names.
foreach(name ${SKERRY_TOOLS})
  add_custom_command(TARGET skerry POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink skerry $<TARGET_FILE_DIR:skerry>/${name})
endforeach()
