# A project that uses an installed magick-accel. SOURCE is the program to build.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(magick-accel 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Werror)

add_executable(shared "${SOURCE}")
target_link_libraries(shared PRIVATE magick-accel::magick-accel)

add_executable(static "${SOURCE}")
target_link_libraries(static PRIVATE magick-accel::static)
