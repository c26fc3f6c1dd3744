foreach(name scanner lenient config table splitter xpath framing import prescan transcode url html
             rules container)
  add_executable(${name}_fuzzer ${name}.c fuzz_support.c)
  target_include_directories(${name}_fuzzer PRIVATE ../../stage ..)
  target_link_libraries(${name}_fuzzer PRIVATE xmlenrich_import -fsanitize=fuzzer)
endforeach()
target_sources(scanner_fuzzer PRIVATE ../support/differ.c)
target_sources(lenient_fuzzer PRIVATE ../support/differ.c)
target_sources(splitter_fuzzer PRIVATE ../support/csv_differ.c)
target_sources(transcode_fuzzer PRIVATE ../support/transcoding.c)
target_sources(xpath_fuzzer PRIVATE ../support/generate.c ../support/xpath_grammar.c
                                    ../support/xpath_oracle.c)
target_sources(html_fuzzer PRIVATE ../support/html_differ.c)
