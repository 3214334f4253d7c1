cmake_minimum_required(VERSION 3.25)
project(skerry VERSION 0.1.0 LANGUAGES C CXX) # LLVM's package needs C

option(SKERRY_BUILD_TESTS "Build the unit tests and configure lit" ON)
option(SKERRY_STATIC "Link the program statically; turn off for sanitizers" ON)
option(SKERRY_FUZZ "Build the fuzzer, with sanitizers, in place of the program" OFF)
set(SKERRY_PREBUILT "" CACHE FILEPATH "A program to put in the wheel, instead of building one")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(SKERRY_TOOLS flatbuffer_to_string flatbuffer_translate litert-opt tf-mlir-translate tf-opt
  tf-tfrt-opt tf_tfl_translate tflite_convert)
if(SKERRY_PREBUILT)
  include(cmake/install_program.cmake)
  return()
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

if(SKERRY_FUZZ)
  include(test/fuzz/fuzzer.cmake)
  return()
endif()

add_subdirectory(src)
add_subdirectory(tools)
include(cmake/install_program.cmake)
include(cmake/install_library.cmake)
include(cmake/packages.cmake)
if(SKERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
