pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../stage)
target_compile_definitions(test_support PUBLIC PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC xmlenrich_engine PkgConfig::CRITERION ${CMAKE_DL_LIBS})

# One Criterion program for each folder of stage/.
foreach(suite base io config document xpath parse source key table enrich api)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.c)
  add_executable(${suite}_tests ${sources})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  add_test(NAME ${suite} COMMAND ${suite}_tests --jobs 2)
endforeach()

file(GLOB case_files CONFIGURE_DEPENDS cli/*.toml)
foreach(file ${case_files})
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME cases_${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/cli/cases.py
                                      $<TARGET_FILE:xmlenrich> ${file})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(file ${scripts})
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${file} $<TARGET_FILE:xmlenrich>)
endforeach()

add_test(NAME layout COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_layout.py
                             ${PROJECT_SOURCE_DIR}/stage)

add_test(NAME messages COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_messages.py
                               ${PROJECT_SOURCE_DIR}/stage)

add_executable(threads_test embed/threads.c)
target_link_libraries(threads_test PRIVATE xmlenrich::xmlenrich PkgConfig::XMLENRICH_NEEDS pthread)
add_test(NAME threads_share_a_stage COMMAND threads_test)

# The command again, as a function, behind an allocator and system calls that can fail.
add_library(command_function OBJECT ${command_sources})
target_compile_definitions(command_function PRIVATE main=command_main)
target_link_libraries(command_function PUBLIC xmlenrich_import)
add_executable(fault_server faults/fault_server.c faults/faults.c)
set_source_files_properties(faults/faults.c PROPERTIES COMPILE_OPTIONS
                            "-fno-builtin;-fno-lto;-U_FORTIFY_SOURCE")
target_link_libraries(fault_server PRIVATE command_function ${CMAKE_DL_LIBS})
# AddressSanitizer itself aborts when an allocation fails as a thread starts.
if(NOT XMLENRICH_SANITIZE)
  add_test(NAME faults COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/faults/test_faults.py
                               $<TARGET_FILE:fault_server>)
endif()

# Only so that the examples are held to the project's warnings.
foreach(example embed folder)
  add_executable(${example}_example ../docs/examples/${example}.c)
  target_link_libraries(${example}_example PRIVATE xmlenrich::static)
endforeach()

# The first builds a clone of its own, and Python cannot load a sanitized library.
if(NOT XMLENRICH_SANITIZE)
  add_test(NAME package COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/package/test_package.py)
  add_test(NAME python COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/package/test_python.py)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/stage/python;XMLENRICH_LIBRARY=$<TARGET_FILE:xmlenrich_shared>")
endif()
