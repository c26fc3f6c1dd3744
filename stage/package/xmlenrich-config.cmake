# Where /lib links to /usr/lib, this file may be found under /, which has no include folder.
get_filename_component(_xmlenrich_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_xmlenrich_folder}/xmlenrich-targets.cmake")
unset(_xmlenrich_folder)
