# Defines tenon::precompiled. A target that links it as well takes, for each component that it links, that
# component's part of Tenon as objects which are compiled once, and its headers as a precompiled header.
#
# They are objects, not an archive, because CMake lets a target's sources depend on what it links, but not its
# libraries.

set(TENON_PRECOMPILED_OPTIMIZATION -O3 CACHE STRING "The -O flag of tenon::precompiled, whatever the build type")
mark_as_advanced(TENON_PRECOMPILED_OPTIMIZATION)

add_library(tenon::precompiled INTERFACE IMPORTED GLOBAL)
target_link_libraries(tenon::precompiled INTERFACE tenon::tenon)
target_compile_definitions(tenon::precompiled INTERFACE TENON_PRECOMPILED)
# The property reaches every program and library that links this target, where the components' expressions read it.
# It does not reach an object library, which links nothing.
set_target_properties(tenon::precompiled PROPERTIES
  INTERFACE_TENON_PRECOMPILED ON COMPATIBLE_INTERFACE_BOOL TENON_PRECOMPILED TENON_INCLUDE_DIR ${tenon_include_dir})

# tenon_precompile(component HEADERS headers... [USES components...]), from the sources in tenon/precompiled/COMPONENT.
function(tenon_precompile component)
  cmake_parse_arguments(arg "" "" "HEADERS;USES" ${ARGN})
  foreach(needed IN LISTS arg_USES ITEMS ${component})
    tenon_explain_missing(${needed} reason)
    if(reason)
      return()
    endif()
  endforeach()

  set(wanted $<BOOL:$<TARGET_PROPERTY:TENON_PRECOMPILED>>)
  foreach(header IN LISTS arg_HEADERS)
    target_precompile_headers(tenon::${component} INTERFACE
      "$<$<AND:${wanted},$<COMPILE_LANGUAGE:CXX>>:<tenon/${header}$<ANGLE-R>>")
  endforeach()

  get_target_property(include_dir tenon::precompiled TENON_INCLUDE_DIR)
  file(GLOB sources CONFIGURE_DEPENDS ${include_dir}/tenon/precompiled/${component}/*.cpp)
  if(NOT sources)
    return()
  endif()
  set(objects tenon_precompiled_${component})
  add_library(${objects} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${objects} PRIVATE tenon::${component})
  target_compile_definitions(${objects} PRIVATE TENON_PRECOMPILED)
  # SHELL: keeps the flag last even if the folder has it too. The sections let a linker drop what is not used.
  target_compile_options(${objects} PRIVATE "SHELL:${TENON_PRECOMPILED_OPTIMIZATION}"
                         "$<$<PLATFORM_ID:Linux>:-ffunction-sections;-fno-semantic-interposition>")
  # They may go into a shared library too.
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_sources(tenon::${component} INTERFACE $<${wanted}:$<TARGET_OBJECTS:${objects}>>)
endfunction()

function(tenon_precompile_components)
  if(CMAKE_CXX_COMPILER_LOADED)
    tenon_precompile(tenon HEADERS tenon.hpp cpu.hpp precompiled/kernels.hpp)
    tenon_precompile(data HEADERS data.hpp USES tenon)
    tenon_precompile(keras HEADERS keras.hpp USES tenon data)
    tenon_precompile(mpi HEADERS mpi.hpp USES tenon)
  endif()
endfunction()

# The objects are declared at the end of the folder that brought Tenon in, so that they have all of its flags.
set(tenon_user_dir ${CMAKE_CURRENT_SOURCE_DIR})
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL tenon_SOURCE_DIR AND NOT tenon_IS_TOP_LEVEL)
  get_directory_property(tenon_user_dir PARENT_DIRECTORY)
endif()
cmake_language(DEFER DIRECTORY ${tenon_user_dir} CALL tenon_precompile_components)
