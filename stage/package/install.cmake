# What `cmake --install` puts where, and the Debian package of the same.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/xmlenrich)

set_target_properties(xmlenrich_shared PROPERTIES EXPORT_NAME xmlenrich)
set_target_properties(xmlenrich_static PROPERTIES EXPORT_NAME static)
set_target_properties(xmlenrich PROPERTIES EXPORT_NAME command)
install(TARGETS xmlenrich xmlenrich_shared xmlenrich_static EXPORT xmlenrich)
install(EXPORT xmlenrich NAMESPACE xmlenrich:: FILE xmlenrich-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(xmlenrich-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${here}/xmlenrich-config.cmake ${PROJECT_BINARY_DIR}/xmlenrich-config-version.cmake
        DESTINATION ${package_folder})

# The .pc finds the rest from where it lies itself.
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
list(JOIN static_needs " -l" static_flags)
configure_file(${here}/xmlenrich.pc.in xmlenrich.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/xmlenrich.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES stage/include/xmlenrich.h TYPE INCLUDE)
# The man page is made when installing, so that building never has to run the program.
install(CODE "set(help_command [[$<TARGET_FILE:xmlenrich>]] --help)
              set(template [[${PROJECT_SOURCE_DIR}/docs/xmlenrich.1.in]])
              set(page [[${PROJECT_BINARY_DIR}/xmlenrich.1]])")
install(SCRIPT ${here}/man_page.cmake)
install(FILES ${PROJECT_BINARY_DIR}/xmlenrich.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/completion.sh RENAME xmlenrich
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "set(program_folder [[${CMAKE_INSTALL_BINDIR}]])
              set(template [[${here}/xmlenrich@.service.in]])
              set(unit [[${PROJECT_BINARY_DIR}/xmlenrich@.service]])")
install(SCRIPT ${here}/systemd_unit.cmake)
install(FILES ${PROJECT_BINARY_DIR}/xmlenrich@.service DESTINATION lib/systemd/system)
install(FILES config/xmlenrich.xsd config/openapi.json DESTINATION ${CMAKE_INSTALL_DATADIR}/xmlenrich)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN xmlenrich.1.in EXCLUDE PATTERN __pycache__ EXCLUDE)

if(top_level)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The xmlenrich project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION text)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "Finds keys in XML documents by XPath, looks them up in a CSV file or an SQL
query, and writes the columns as attributes. Has the command, the C library
and its header.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsqliteodbc, odbc-postgresql, odbc-mariadb")
  include(CPack)
endif()
