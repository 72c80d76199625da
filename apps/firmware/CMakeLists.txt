# The echo firmware as a CMake project: cmake -S apps/firmware -B FOLDER --toolchain arm-none-eabi.cmake -DCPU=...
cmake_minimum_required(VERSION 3.16)
project(echo LANGUAGES CXX)

add_subdirectory(../.. pbufkit)
target_compile_definitions(pbufkit PUBLIC PBUFKIT_NO_OBSERVERS PBUFKIT_NO_ASSERT PBUFKIT_NO_REPLAY PBUFKIT_NO_SACK)

add_executable(echo.elf echo.cpp file_driver.cpp semihosting.cpp startup.cpp)
target_link_libraries(echo.elf PRIVATE pbufkit::pbufkit)
target_link_options(echo.elf PRIVATE -T${CMAKE_CURRENT_SOURCE_DIR}/mps2.ld -nostartfiles)
