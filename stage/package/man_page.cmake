# Part of the install script: writes the man page, taking its options from `xmlenrich --help`.
# install.cmake sets `help_command`, `template` and `page`.
execute_process(COMMAND ${help_command} OUTPUT_VARIABLE help RESULT_VARIABLE status)
if(status EQUAL 0 AND help MATCHES "(\n\n[^\n]+:\n +-.*)\n\nExamples:")
  # In turn: join the lines of one option's text, mark headings, mark options, escape hyphens.
  string(REGEX REPLACE "\n        +" " " options "${CMAKE_MATCH_1}")
  string(REGEX REPLACE "\n\n([^\n]+):" "\n.SS \\1" options "${options}")
  string(REGEX REPLACE "\n +((-., )?--[^ ]+) ([^ ]*) +" "\n.TP\n\\\\fB\\1\\\\fR \\\\fI\\3\\\\fR\n"
                       options "${options}")
  string(REPLACE "-" "\\-" options "${options}")
  string(STRIP "${options}" options)
else()
  message(WARNING "xmlenrich --help does not run here, so the man page will not list the options")
  set(options "Run \\fBxmlenrich \\-\\-help\\fR for the options.")
endif()
configure_file("${template}" "${page}" @ONLY)
