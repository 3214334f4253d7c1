# A family of passes, declared in its passes.td.
function(skerry_passes family)
  skerry_layer(${family}_passes PRECOMPILED dialects USES ${ARGN})
  add_custom_command(OUTPUT passes.h.inc DEPENDS passes.td
    COMMAND mlir-tblgen ${CMAKE_CURRENT_SOURCE_DIR}/passes.td -I ${LLVM_INCLUDE_DIR}
            -gen-pass-decls --write-if-changed -o passes.h.inc)
  target_sources(skerry_${family}_passes PRIVATE passes.h.inc)
  set_target_properties(skerry_${family}_passes PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

add_subdirectory(rewrite)
add_subdirectory(simplify)
add_subdirectory(control)
add_subdirectory(graph)
add_subdirectory(lower)
add_subdirectory(lite)
add_subdirectory(quant)
add_subdirectory(tpu)
add_subdirectory(bridge)
add_subdirectory(serving)
