# Part of the install script: writes the systemd unit, which names the program by its whole path.
# install.cmake sets `program_folder`, `template` and `unit`.
set(prefix "${CMAKE_INSTALL_PREFIX}")
# CPack installs into a folder of its own, and the package's prefix is what follows that.
string(REGEX REPLACE "^.*/_CPack_Packages/[^/]+/DEB/[^/]+" "" prefix "${prefix}")
get_filename_component(prefix "${prefix}" ABSOLUTE)
get_filename_component(program "${program_folder}/xmlenrich" ABSOLUTE BASE_DIR "${prefix}")
file(READ "${template}" text)
string(REPLACE [[@program@]] "${program}" text "${text}")
file(WRITE "${unit}" "${text}")
