pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../stage)
target_link_libraries(test_support PUBLIC xmlenrich_library PkgConfig::CRITERION ${CMAKE_DL_LIBS})

# One Criterion program for each folder of stage/.
foreach(suite config source table xml pipeline)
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
