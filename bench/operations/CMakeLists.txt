file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_benchmark(operations ${sources})
