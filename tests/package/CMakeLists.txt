# A user's CMake project.
cmake_minimum_required(VERSION 3.16)
project(user C)

find_package(weft 1.0 REQUIRED)
add_compile_definitions(_GNU_SOURCE)

foreach(kind "" _static)
  add_executable(malloc${kind} whose_malloc.c)
  target_link_libraries(malloc${kind} weft::weft${kind} ${CMAKE_DL_LIBS})
  add_executable(jobs_only${kind} jobs_only.c)
  target_link_libraries(jobs_only${kind} weft::jobs${kind})
  if(ADDON)
    add_executable(addon${kind} ${CMAKE_BINARY_DIR}/all.c)
    target_link_libraries(addon${kind} weft::${ADDON}${kind})
  endif()
endforeach()
