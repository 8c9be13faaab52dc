# Settings for Tenon's own programs. None of them reaches a consumer.

option(TENON_WERROR "Treat warnings in Tenon's own programs as errors" OFF)
option(TENON_HEADER_ONLY "Build all of Tenon's own programs without tenon::precompiled" OFF)
set(TENON_SANITIZE "" CACHE STRING "The -fsanitize list for Tenon's own programs, such as address,undefined")

set(tenon_components tenon data)
# HDF5 is not easily built for Windows from Linux.
if(NOT (WIN32 AND CMAKE_CROSSCOMPILING))
  list(APPEND tenon_components keras)
endif()
foreach(component IN LISTS tenon_components)
  tenon_explain_missing(${component} reason)
  if(reason)
    message(FATAL_ERROR "${reason} To install only the headers, use the `headers` preset.")
  endif()
endforeach()

# Imported headers count as system headers, in which compilers report no warnings.
set_target_properties(tenon::tenon PROPERTIES SYSTEM OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(tenon_warnings -Wall -Wextra -Wpedantic)
if(TENON_WERROR)
  list(APPEND tenon_warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${tenon_warnings}>")

# Not -Wpedantic, which nvcc's own generated code fails.
set(tenon_cuda_warnings -Xcompiler=-Wall,-Wextra -Xptxas=-warn-spills)
if(TENON_WERROR)
  list(APPEND tenon_cuda_warnings -Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${tenon_cuda_warnings}>")

if(TENON_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${TENON_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${TENON_SANITIZE})
endif()

# tenon_use_precompiled(target): links tenon::precompiled. A precompiled header for each of so many small targets
# would cost more than it saves, so they have none until they share one.
function(tenon_use_precompiled target)
  if(NOT TENON_HEADER_ONLY)
    target_link_libraries(${target} PRIVATE tenon::precompiled)
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

# tenon_add_program(name [HEADER_ONLY] sources... [LINK targets...]): a program that can include the examples'
# networks.
function(tenon_add_program name)
  cmake_parse_arguments(arg HEADER_ONLY "" LINK ${ARGN})
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${name} PRIVATE tenon::data ${arg_LINK})
  if(NOT arg_HEADER_ONLY)
    tenon_use_precompiled(${name})
  endif()
endfunction()

# tenon_add_shared_header(name): a target that only precompiles the headers of tenon::data.
function(tenon_add_shared_header name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE tenon::data $<$<NOT:$<BOOL:${TENON_HEADER_ONLY}>>:tenon::precompiled>)
endfunction()

# tenon_share_header(header targets...). They must have the same flags as it.
function(tenon_share_header header)
  if(NOT TENON_HEADER_ONLY AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    foreach(target IN LISTS ARGN)
      set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS OFF)
      target_precompile_headers(${target} REUSE_FROM ${header})
    endforeach()
  endif()
endfunction()

# For the examples and the benchmarks.
tenon_add_shared_header(program_header)
