cmake_minimum_required(VERSION 3.16)
project(xmlenrich VERSION 0.1.0 LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(XMLENRICH_TESTS "Build the tests, which need Criterion" OFF)
option(XMLENRICH_FUZZ "Build the fuzzer, which needs Clang" OFF)
option(XMLENRICH_WERROR "Treat warnings as errors" OFF)
set(XMLENRICH_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes
                    $<$<BOOL:${XMLENRICH_WERROR}>:-Werror>)

if(XMLENRICH_SANITIZE)
  add_compile_options(-g -fsanitize=${XMLENRICH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${XMLENRICH_SANITIZE})
elseif(top_level)
  # The path from a parsed tag to an edit crosses several small files.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libxml-2.0 odbc icu-uc icu-i18n jansson zlib
                  lmdb)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE csv.h REQUIRED)
find_path(UTHASH_INCLUDE uthash.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB library_sources CONFIGURE_DEPENDS stage/base/*.c stage/config/*.c stage/source/*.c
     stage/table/*.c stage/xml/*.c stage/pipeline/*.c)
add_library(xmlenrich_library STATIC ${library_sources})
set_target_properties(xmlenrich_library PROPERTIES OUTPUT_NAME xmlenrich)
target_compile_definitions(xmlenrich_library PRIVATE XMLENRICH_VERSION="${PROJECT_VERSION}")
target_include_directories(xmlenrich_library PUBLIC stage/include PRIVATE stage)
target_include_directories(xmlenrich_library SYSTEM PRIVATE ${CSV_INCLUDE} ${UTHASH_INCLUDE}
                           ${XXHASH_INCLUDE})
target_link_libraries(xmlenrich_library PUBLIC PkgConfig::LIBRARIES ${CSV_LIBRARY} Threads::Threads)

file(GLOB import_sources CONFIGURE_DEPENDS stage/import/*.c)
add_library(xmlenrich_import STATIC ${import_sources})
target_include_directories(xmlenrich_import PRIVATE stage INTERFACE stage/import)
target_link_libraries(xmlenrich_import PUBLIC xmlenrich_library)

# The command is not given stage/ to include from, so it can see only the public header and import.h.
file(GLOB command_sources CONFIGURE_DEPENDS stage/cli/*.c)
add_executable(xmlenrich ${command_sources})
target_link_libraries(xmlenrich PRIVATE xmlenrich_import)

if(XMLENRICH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(XMLENRICH_FUZZ)
  add_executable(scanner_fuzzer tests/fuzz/scanner.c tests/support/differ.c)
  target_include_directories(scanner_fuzzer PRIVATE stage tests)
  target_link_libraries(scanner_fuzzer PRIVATE xmlenrich_library -fsanitize=fuzzer)
endif()
