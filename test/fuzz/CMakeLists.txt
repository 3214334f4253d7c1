# Builds the libraries with sanitizers and assertions, and links the fuzzer to them.

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
add_compile_options(-D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize=vptr,function
  -fno-sanitize-recover=all -fsanitize-coverage=inline-8bit-counters,pc-table)
add_subdirectory(src)

file(GLOB sources CONFIGURE_DEPENDS test/fuzz/*.cpp)
add_executable(fuzzer ${sources})
target_link_libraries(fuzzer PRIVATE skerry_api)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_compile_options(fuzzer PRIVATE -fno-sanitize-coverage=inline-8bit-counters,pc-table)
