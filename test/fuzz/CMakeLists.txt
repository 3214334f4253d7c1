# The fuzzer. Without SKERRY_FUZZ it sees no coverage, and can only repeat the inputs it is given.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${sources})
target_link_libraries(fuzzer PRIVATE skerry_api)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_compile_options(fuzzer PRIVATE -fno-sanitize-coverage=inline-8bit-counters,pc-table)
