# The C harness. `make test-c` configures, builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(magick_accel_tests C)
enable_testing()

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
set(LIBRARIES "${root}/target/release" CACHE PATH "The folder with the libraries that cargo built")
set(HOSTS "${root}/build/hosts" CACHE PATH "The folder that scripts/find-hosts filled")

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_STANDARD_REQUIRED ON)
add_compile_options(-Wall -Wextra -Werror -O1 -g -ffp-contract=off)
include_directories("${root}/include")

set(library "${LIBRARIES}/libmagick_accel.so")
set(shared "${library}" m pthread)
set(static "${LIBRARIES}/libmagick_accel.a" m pthread dl)
set(preload "${LIBRARIES}/libmagick_accel_preload.so")

# add_check(NAME COMMAND word... [ENV name=value...] [QUIET] [SLOW]). A QUIET one fails if it prints anything.
# A SLOW one has a driver compile many kernels, and is left to `make test-slow`.
function(add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 check "QUIET;SLOW" "" "COMMAND;ENV")
  add_test(NAME ${name} COMMAND ${check_COMMAND})
  set(environment MAGICK_ACCEL=always MAGICK_ACCEL_LOG=0 MAGICK_ACCEL_SERVER=off OMP_WAIT_POLICY=passive ${check_ENV})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
  if(check_QUIET)
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION ".")
  endif()
  if(check_SLOW)
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endfunction()

# add_sanitized(NAME SOURCE...) makes a program with AddressSanitizer, which also looks for leaks.
function(add_sanitized name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -fsanitize=address -fno-omit-frame-pointer)
  target_link_options(${name} PRIVATE -fsanitize=address)
endfunction()

# Up to GCC 13, the sanitizer misreads a thread-local block of a loaded library that happens to lie 16 bytes
# into a page, and its leak check then crashes (google/sanitizers#1322). It still scans those blocks when it
# does not intercept __tls_get_addr, as it does all that the loader allocates.
set(sanitizer ASAN_OPTIONS=intercept_tls_get_addr=0
  "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0")

# Any twelve bytes are four pixels.
file(WRITE "${CMAKE_BINARY_DIR}/photo.pam" "P7\nWIDTH 4\nHEIGHT 1\nDEPTH 3\nMAXVAL 255\nTUPLTYPE RGB\nENDHDR\nfour pixels.")
set(example-thumbnail_arguments photo.pam 6 photo.pam thumbnail.pam)

# Programs that need nothing but our library.
file(GLOB programs CONFIGURE_DEPENDS pixels*.c "${root}/examples/*.c")
foreach(source IN LISTS programs)
  get_filename_component(name "${source}" NAME_WE)
  if(NOT name MATCHES "^pixels")
    set(name example-${name})
  endif()
  add_sanitized(${name} "${source}")
  target_link_libraries(${name} ${shared})
  add_check(${name} COMMAND ${name} ${${name}_arguments} ENV ${sanitizer})
  list(APPEND callers $<TARGET_FILE:${name}>)
endforeach()

# Machines without OpenCL: a library that cannot be loaded, and a loader that finds no driver.
file(WRITE "${CMAKE_BINARY_DIR}/no-library/libOpenCL.so" "")
file(WRITE "${CMAKE_BINARY_DIR}/no-library/libOpenCL.so.1" "")
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/no-device")
set(without_library "LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/no-library")
set(without_device "OCL_ICD_VENDORS=${CMAKE_BINARY_DIR}/no-device")

set(two_devices "POCL_DEVICES=basic pthread" MAGICK_ACCEL_DEVICE=opencl)

file(GLOB module_sources CONFIGURE_DEPENDS module*.c)
file(GLOB hosts CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE "${HOSTS}" "${HOSTS}/*")
if(NOT "im6" IN_LIST hosts OR NOT "im7" IN_LIST hosts)
  message(FATAL_ERROR "${HOSTS} lacks im6 or im7: run `make test`")
endif()

foreach(host IN LISTS hosts)
  foreach(flags cflags libs)
    file(STRINGS "${HOSTS}/${host}/${flags}" ${host}_${flags})
  endforeach()
  set(${host}_cflags "SHELL:${${host}_cflags}")
  separate_arguments(${host}_libs UNIX_COMMAND "${${host}_libs}")

  add_library(objects-${host} OBJECT ${module_sources})
  target_compile_options(objects-${host} PRIVATE ${${host}_cflags})
  set(module module-${host})
  add_executable(${module})
  target_link_libraries(${module} objects-${host} ${shared} ${${host}_libs})

  add_check(${host}-parity COMMAND ${module} parity QUIET)
  add_check(${host}-parity-opencl COMMAND ${module} parity ENV MAGICK_ACCEL_DEVICE=opencl QUIET SLOW)
  add_check(${host}-bad-arguments COMMAND ${module} bad-arguments QUIET)
  add_check(${host}-small-jobs COMMAND ${module} small-jobs ENV MAGICK_ACCEL=auto QUIET)
  add_check(${host}-environment COMMAND ${module} environment ENV ${two_devices} QUIET)
  add_check(${host}-preload COMMAND ${module} preload ENV "LD_PRELOAD=${preload}" QUIET)
  foreach(part library device)
    add_check(${host}-no-${part} COMMAND ${module} no-device ENV ${without_${part}} QUIET)
    add_check(${host}-no-${part}-command ENV ${without_${part}}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/same-command" "${HOSTS}/${host}/magick" "${preload}")
  endforeach()
endforeach()

add_check(calls-every-export
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/calls-every-export" "${library}" $<TARGET_FILE:module-im7> ${callers})

add_executable(module-static)
target_link_libraries(module-static objects-im7 ${static} ${im7_libs})
add_check(static-library COMMAND module-static parity bad-arguments QUIET)

add_executable(module-stubs)
target_link_libraries(module-stubs objects-im7 ${im7_libs} ${shared})
add_check(magickcore-linked-first COMMAND module-stubs stubs QUIET)

# Valgrind sees each read that the library makes, but would take minutes over the OpenCL compiler.
# So it gets the calls that decline, and AddressSanitizer the ones that run.
find_program(VALGRIND valgrind REQUIRED)
add_check(valgrind COMMAND "${VALGRIND}" -q --error-exitcode=1 --leak-check=full --show-leak-kinds=definite
  --errors-for-leak-kinds=definite $<TARGET_FILE:module-im6> bad-arguments)

add_sanitized(module-sanitized ${module_sources})
target_compile_options(module-sanitized PRIVATE ${im7_cflags})
target_link_libraries(module-sanitized ${shared} ${im7_libs})
add_check(address-sanitizer COMMAND module-sanitized environment parity bad-arguments
  ENV ${sanitizer} ${two_devices} QUIET SLOW)
