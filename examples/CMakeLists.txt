# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(cpuprof_examples C)

find_package(cpuprof 0.2 REQUIRED)
add_executable(profile profile.c)
target_link_libraries(profile PRIVATE cpuprof::cpuprof)
