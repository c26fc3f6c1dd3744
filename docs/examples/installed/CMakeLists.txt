cmake_minimum_required(VERSION 3.18)
project(embed C)

find_package(xmlenrich 0.2 REQUIRED)

add_executable(embed ../embed.c)
target_link_libraries(embed PRIVATE xmlenrich::xmlenrich)
