cmake_minimum_required(VERSION 3.18)
project(embed C)

include(FetchContent)
FetchContent_Declare(xmlenrich GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(xmlenrich)

add_executable(embed ../embed.c)
target_link_libraries(embed PRIVATE xmlenrich::static)
