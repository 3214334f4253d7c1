# Three kinds of test: GoogleTest for the libraries (*_test.cpp), lit for the dialects and passes
# (*.mlir), and pytest for whole conversions (e2e/), which ./dev runs.
find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE skerry_eval GTest::gtest_main)
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h> ../src/support/error.h)
add_test(NAME unit COMMAND unit_tests)

add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --succinct --verbose
  --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(layers)
