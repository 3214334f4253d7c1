# How a folder of src/ becomes a library, and the flags that all of them share.

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -fno-exceptions -ffunction-sections -fdata-sections
  -ffp-contract=off) # a folded constant must not depend on the machine that folded it
add_link_options(-fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR}/src)
# Generated headers are system headers, so that neither warnings nor linters see them.
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/src ${MLIR_INCLUDE_DIRS})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

# Generates passes.h.inc from each passes.td in and below the current folder. The function that
# registers the passes is named after their folder.
function(skerry_declare_passes target)
  file(GLOB_RECURSE tables CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} passes.td)
  foreach(table IN LISTS tables)
    cmake_path(REPLACE_EXTENSION table h.inc OUTPUT_VARIABLE output)
    cmake_path(ABSOLUTE_PATH table)
    string(REGEX MATCH "([a-z_]+)/passes.td$" folder ${table})
    string(REPLACE "_" ";" words ${CMAKE_MATCH_1})
    set(name)
    foreach(word IN LISTS words)
      string(SUBSTRING ${word} 0 1 initial)
      string(TOUPPER ${initial} initial)
      string(SUBSTRING ${word} 1 -1 rest)
      string(APPEND name ${initial}${rest})
    endforeach()
    add_custom_command(OUTPUT ${output} DEPENDS ${table}
      COMMAND mlir-tblgen ${table} -I ${LLVM_INCLUDE_DIR} -gen-pass-decls -name ${name}
              --write-if-changed -o ${output})
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()

# skerry_layer(<name> [PRECOMPILED <layer>] USES <library>...)
#
# Makes the library skerry_<name> from the .cpp files in and below the current folder. USES names
# all that it may call. PRECOMPILED borrows another layer's precompiled header.
function(skerry_layer name)
  cmake_parse_arguments(ARG "" "PRECOMPILED" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(skerry_${name} STATIC ${sources})
  skerry_declare_passes(skerry_${name})
  set_property(GLOBAL APPEND PROPERTY SKERRY_LAYERS skerry_${name})
  target_link_libraries(skerry_${name} PUBLIC ${ARG_USES})
  if(name IN_LIST SKERRY_OPTIMIZED_LAYERS) # in a build that is otherwise not optimized
    target_compile_options(skerry_${name} PRIVATE -O1)
  endif()
  if(ARG_PRECOMPILED)
    target_precompile_headers(skerry_${name} REUSE_FROM skerry_${ARG_PRECOMPILED})
  endif()
endfunction()
