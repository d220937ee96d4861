cmake_minimum_required(VERSION 3.16)
project(user C CXX)

if(ONLY_C)
  find_package(dquob ${ONLY_C} REQUIRED COMPONENTS c)
  add_executable(c_heat heat.c)
  target_link_libraries(c_heat PRIVATE dquob::c)
  return()
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

find_package(dquob 0.1 REQUIRED)

add_executable(reader reader.cc)
target_link_libraries(reader PRIVATE dquob::dquob)

add_executable(c_heat heat.c)
target_link_libraries(c_heat PRIVATE dquob::c)

if(CMAKE_Fortran_COMPILER)
  add_executable(fortran_heat heat.f90)
  target_link_libraries(fortran_heat PRIVATE dquob::fortran)
endif()
