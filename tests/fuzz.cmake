# One libFuzzer program for each fuzz/*.cpp. As a test, it makes a short seeded run from the fixtures.
# Each needs a different small part of Tenon, so they are header-only.

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  tenon_add_program(${name} HEADER_ONLY ${source} LINK test_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  add_test(NAME fuzz/${name}
           COMMAND ${name} -seed=1 -runs=20000 -max_total_time=10 -max_len=4096 -malloc_limit_mb=1024
                   corpus/${name} ${CMAKE_CURRENT_SOURCE_DIR}/fixtures)
endforeach()
