# Tests whose subject is the compiler's verdict: headers compile alone, the manual's code compiles, and
# mistakes do not.

get_property(dependency_dirs GLOBAL PROPERTY TENON_DEPENDENCY_DIRS)
list(REMOVE_ITEM dependency_dirs ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM dependency_dirs PREPEND -isystem)
separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${OpenMP_CXX_FLAGS}")
if(TENON_ARCH)
  list(APPEND flags -march=${TENON_ARCH})
endif()
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 ${flags}
    -I${tenon_include_dir} -I${PROJECT_SOURCE_DIR}/examples ${dependency_dirs})
# With TENON_PRECOMPILED a header includes less, and so can hide no missing #include. It also takes less time.
set(declarations_only -DTENON_PRECOMPILED)
set(formats "$<TARGET_PROPERTY:tenon::data,INTERFACE_COMPILE_DEFINITIONS>")
set(formats "$<$<BOOL:${formats}>:-D$<JOIN:${formats},$<SEMICOLON>-D>>")

# Checks that `code` compiles as a translation unit, in the test that the first part of `name` stands for. Not every
# nvcc can check syntax alone, so CUDA code is compiled by the build instead.
function(tenon_check_compiles name code)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  if(code MATCHES "#include [<\"]tenon/[^\n]*\\.cuh")
    cmake_path(REPLACE_EXTENSION source LAST_ONLY .cu)
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT "@code@" @ONLY)

  set(more "")
  if(code MATCHES "#include [<\"]tenon/mpi")
    if(NOT MPI_CXX_FOUND OR (source MATCHES "\\.cu$" AND NOT TARGET tenon::dependency::NCCL))
      tenon_skip_test(${name} "needs MPI, and for CUDA also nvcc and NCCL")
      return()
    endif()
    set(more tenon::mpi)
  endif()

  if(source MATCHES "\\.cpp$")
    string(REGEX MATCH "^[a-z]+" group ${name})
    set_property(DIRECTORY APPEND_STRING PROPERTY TENON_${group}_SOURCES "${source}\n")
  elseif(TARGET tenon::cuda)
    string(MAKE_C_IDENTIFIER ${name} target)
    add_library(${target} OBJECT ${source})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_link_libraries(${target} PRIVATE tenon::cuda tenon::data ${more})
    target_compile_definitions(${target} PRIVATE TENON_PRECOMPILED)
    # This reads a header once rather than three times. The CUDA tests compile all of them for the host too.
    if(name MATCHES "^header/")
      set_target_properties(${target} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
    endif()
  else()
    tenon_skip_test(${name} "needs nvcc")
  endif()
endfunction()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${tenon_include_dir}/tenon
     ${tenon_include_dir}/*.hpp ${tenon_include_dir}/*.ipp ${tenon_include_dir}/*.cuh)
foreach(header IN LISTS headers)
  tenon_check_compiles(header/${header} "#include <tenon/${header}>\n")
endforeach()

# All that a header-only program can include must also compile together.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${tenon_include_dir}/tenon ${tenon_include_dir}/tenon/*.hpp)
if(NOT MPI_CXX_FOUND)
  list(REMOVE_ITEM headers mpi.hpp)
endif()
list(TRANSFORM headers REPLACE ".+" "#include <tenon/\\0>\n")
list(JOIN headers "" code)
file(CONFIGURE OUTPUT header/together.cpp CONTENT "@code@" @ONLY)
add_test(NAME header/together COMMAND_EXPAND_LISTS
         COMMAND ${compile} ${tenon_warnings} ${formats} -fsyntax-only header/together.cpp)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
file(GLOB readme CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
foreach(page IN LISTS readme pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  cmake_path(GET page STEM name)
  file(READ ${page} rest)
  set(count 0)
  while(TRUE)
    string(FIND "${rest}" "```cpp" start)
    if(start EQUAL -1)
      break()
    endif()
    math(EXPR start "${start} + 6")
    math(EXPR count "${count} + 1")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} code)
    tenon_check_compiles(docs/${name}_${count} "${code}")
  endwhile()
endforeach()

# The examples that are built only on request.
foreach(name mnist_cnn inception_resnet_v2)
  tenon_check_compiles(example/${name}_mpi
    "#define TENON_EXAMPLE_MPI\n#include <tenon/mpi.hpp>\n#include <${name}.cpp>\n")
endforeach()

# In the build, a precompiled header would hide an #include that one of these lacks.
foreach(name cnn_lstm fine_tune segnet)
  tenon_check_compiles(example/${name} "#include <${name}.cpp>\n")
endforeach()

foreach(group header docs example)
  get_property(sources DIRECTORY PROPERTY TENON_${group}_SOURCES)
  set(list ${CMAKE_CURRENT_BINARY_DIR}/${group}/sources.txt)
  file(CONFIGURE OUTPUT ${list} CONTENT "@sources@" @ONLY)
  # The manual's samples leave variables unused.
  set(warnings "$<$<NOT:$<STREQUAL:${group},docs>>:${tenon_warnings}>")
  if(NOT Python3_FOUND)
    tenon_skip_test(${group}/all "needs Python")
  elseif(sources)
    add_test(NAME ${group}/all COMMAND_EXPAND_LISTS
             COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/compile_alone.py ${list}
                     ${compile} ${declarations_only} ${formats} "${warnings}")
    set_tests_properties(${group}/all PROPERTIES PROCESSORS 2 COST 200)
  endif()
endforeach()
if(TARGET tenon::cuda AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  list(TRANSFORM dependency_dirs REPLACE "^-isystem" -I OUTPUT_VARIABLE cuda_dirs)
  add_test(NAME example/mnist_cnn_cuda
           COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -fdevice-syntax-only
                   -Xcompiler=-fsyntax-only ${declarations_only}
                   -I${tenon_include_dir} -I${PROJECT_SOURCE_DIR}/examples ${cuda_dirs}
                   -x cu -c ${PROJECT_SOURCE_DIR}/examples/mnist_cnn.cpp -o mnist_cnn_cuda.o)
  set_tests_properties(example/mnist_cnn_cuda PROPERTIES COST 50)
else()
  tenon_skip_test(example/mnist_cnn_cuda "needs nvcc 13")
endif()

find_program(QEMU_X86_64 qemu-x86_64)
if(QEMU_X86_64 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME processor/older COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/processor/check ${CMAKE_CXX_COMPILER} ${QEMU_X86_64})
else()
  tenon_skip_test(processor/older "needs qemu-user on x86-64")
endif()

file(CONFIGURE OUTPUT compile_fail/tenon.hpp CONTENT "#include <tenon/tenon.hpp>\n")
add_test(NAME compile_fail/precompile
         COMMAND ${compile} ${declarations_only} -xc++-header compile_fail/tenon.hpp -o compile_fail/tenon.hpp.gch)
set_tests_properties(compile_fail/precompile PROPERTIES FIXTURES_SETUP compile_fail COST 100)

file(GLOB sources CONFIGURE_DEPENDS compile_fail/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(command ${compile} ${declarations_only} -fsyntax-only)
  file(STRINGS ${source} includes_tenon REGEX "^#include .tenon/tenon.hpp")
  if(includes_tenon)
    list(APPEND command -include compile_fail/tenon.hpp)
  endif()
  add_test(NAME compile_fail/${name}
           COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${command}" -DSOURCE=${source}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_one_error.cmake)
  set_tests_properties(compile_fail/${name} PROPERTIES FIXTURES_REQUIRED compile_fail)
endforeach()
