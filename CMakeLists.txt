cmake_minimum_required(VERSION 3.18)
project(xmlenrich VERSION 0.3.0 LANGUAGES C DESCRIPTION "Join XML against a lookup table")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(XMLENRICH_TESTS "Build the tests, which need Criterion" OFF)
option(XMLENRICH_FUZZ "Build the fuzzers, which need Clang" OFF)
option(XMLENRICH_WERROR "Treat warnings as errors" OFF)
option(XMLENRICH_INSTALL "Add the rules for installing and packaging" ${top_level})
set(XMLENRICH_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${top_level})
# Newer libxml2 frowns on some fields of a parser for which it has no function.
add_compile_definitions(_GNU_SOURCE XML_DEPRECATED_MEMBER=)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes
                    -fno-semantic-interposition $<$<BOOL:${XMLENRICH_WERROR}>:-Werror>)

if(XMLENRICH_SANITIZE)
  add_compile_options(-g -fsanitize=${XMLENRICH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${XMLENRICH_SANITIZE})
elseif(CMAKE_BUILD_TYPE STREQUAL Release)
  # The path from a parsed tag to an edit crosses several small files.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(XMLENRICH_NEEDS REQUIRED IMPORTED_TARGET libxml-2.0 odbc odbcinst icu-uc icu-i18n
                  jansson zlib libisal libdeflate libzstd liblzma gumbo libarchive yajl libbrotlidec
                  nettle)
find_library(XMLENRICH_BZ2_LIBRARY bz2 REQUIRED)
find_library(XMLENRICH_CSV_LIBRARY csv REQUIRED)
set(other_libraries ${XMLENRICH_CSV_LIBRARY} ${XMLENRICH_BZ2_LIBRARY} m pthread)
# Where libxml2 comes with GNU libiconv, that header hides the C library's.
find_library(XMLENRICH_ICONV_LIBRARY iconv PATHS ${XMLENRICH_NEEDS_LIBRARY_DIRS} NO_DEFAULT_PATH)
if(XMLENRICH_ICONV_LIBRARY)
  list(APPEND other_libraries ${XMLENRICH_ICONV_LIBRARY})
endif()
foreach(header csv uthash xxhash)
  find_path(XMLENRICH_${header}_INCLUDE ${header}.h REQUIRED)
  include_directories(SYSTEM ${XMLENRICH_${header}_INCLUDE})
endforeach()

# The engine, with all its symbols, is for the command and the tests. Others get the two libraries.
set(engine_folders base io config document xpath match parse source key table enrich api batch)
list(TRANSFORM engine_folders REPLACE ".+" "stage/\\0/*.c" OUTPUT_VARIABLE engine_patterns)
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS ${engine_patterns})
add_library(xmlenrich_engine STATIC ${engine_sources})
target_compile_definitions(xmlenrich_engine PRIVATE XMLENRICH_VERSION="${PROJECT_VERSION}")
target_include_directories(xmlenrich_engine PUBLIC stage/include PRIVATE stage)
target_link_libraries(xmlenrich_engine PUBLIC PkgConfig::XMLENRICH_NEEDS ${other_libraries})
include(stage/package/libraries.cmake)

file(GLOB_RECURSE import_sources CONFIGURE_DEPENDS stage/import/*.c)
add_library(xmlenrich_import STATIC ${import_sources})
target_include_directories(xmlenrich_import PUBLIC stage)
target_link_libraries(xmlenrich_import PUBLIC xmlenrich_engine)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS stage/cli/*.c)
add_executable(xmlenrich ${command_sources})
add_executable(xmlenrich::command ALIAS xmlenrich)
target_link_libraries(xmlenrich PRIVATE xmlenrich_import)

if(XMLENRICH_INSTALL)
  include(stage/package/install.cmake)
endif()

if(XMLENRICH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(XMLENRICH_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
