# Builds the C and the Fortran example against an installed starcg.
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(starcg_examples C)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
endif()

find_package(starcg 0.1 REQUIRED)

add_executable(csr ../csr.c)
target_link_libraries(csr PRIVATE starcg::starcg)

if(TARGET starcg::fortran)
    add_executable(csr_fortran ../csr.f90)
    target_link_libraries(csr_fortran PRIVATE starcg::fortran)
endif()
