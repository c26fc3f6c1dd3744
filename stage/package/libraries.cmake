# libxmlenrich, shared and static. Both are made from one object in which only the public names
# are global, so that neither can clash with a name of the host's.
set(sealed ${PROJECT_BINARY_DIR}/xmlenrich.o)
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(to_machine_code -O3 -fPIC ${CMAKE_C_COMPILE_OPTIONS_IPO})
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    list(APPEND to_machine_code -flinker-output=nolto-rel)
  endif()
endif()
add_custom_command(
  OUTPUT ${sealed}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${to_machine_code} -o ${sealed}
          -Wl,--whole-archive $<TARGET_FILE:xmlenrich_engine>
  # The optimiser makes copies of functions, with a dot in their names.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=xmlenrich_* --localize-symbol=*.*
          ${sealed}
  DEPENDS xmlenrich_engine
  VERBATIM)
add_custom_target(xmlenrich_sealed DEPENDS ${sealed})

# By name, not by path, so that an installed static library can move.
set(static_needs ${XMLENRICH_NEEDS_LIBRARIES} csv bz2 m pthread)

add_library(xmlenrich_shared SHARED ${sealed})
add_library(xmlenrich_static STATIC ${sealed})
add_library(xmlenrich::xmlenrich ALIAS xmlenrich_shared)
add_library(xmlenrich::static ALIAS xmlenrich_static)
target_link_libraries(xmlenrich_shared PRIVATE PkgConfig::XMLENRICH_NEEDS ${other_libraries})
target_link_libraries(xmlenrich_static INTERFACE
                      "$<BUILD_INTERFACE:${XMLENRICH_NEEDS_LINK_LIBRARIES};${other_libraries}>"
                      "$<INSTALL_INTERFACE:${static_needs}>")

include(GNUInstallDirs)
foreach(library xmlenrich_shared xmlenrich_static)
  add_dependencies(${library} xmlenrich_sealed)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME xmlenrich LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/stage/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# No release breaks a program, so the soname stays at 0.
set_target_properties(xmlenrich_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION 0)
