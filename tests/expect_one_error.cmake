# Passes if compiling SOURCE with the command COMPILE gives exactly one error, and output that holds the text
# of every `// expect: TEXT` line in SOURCE. After `// expect shown: TEXT`, a source line that the compiler quotes
# counts too. Compilers differ in whitespace, so it is ignored.

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} ${SOURCE} OUTPUT_VARIABLE output ERROR_VARIABLE output)

# The source lines that a compiler quotes are not its message.
string(REGEX REPLACE "\n *[0-9]* \\|[^\n]*" "" said "${output}")
string(REGEX MATCHALL ": (fatal )?error: " errors "${said}")
list(LENGTH errors count)
if(NOT count EQUAL 1)
  set(problems "expected one compiler error, found ${count}\n")
endif()

string(REGEX REPLACE "[ \t\n]" "" said "${said}")
string(REGEX REPLACE "[ \t\n]" "" shown "${output}")
file(READ ${SOURCE} rest)
if(NOT rest MATCHES "// expect( shown)?: ")
  string(APPEND problems "the file has no `// expect: TEXT` line, so any error would do\n")
endif()
while(rest MATCHES "// expect( shown)?: ([^\n]*)(.*)")
  set(within "${said}")
  if(CMAKE_MATCH_1)
    set(within "${shown}")
  endif()
  set(expected "${CMAKE_MATCH_2}")
  set(rest "${CMAKE_MATCH_3}")
  string(REGEX REPLACE "[ \t]" "" squeezed "${expected}")
  string(FIND "${within}" "${squeezed}" found)
  if(found EQUAL -1)
    string(APPEND problems "expected the output to contain: ${expected}\n")
  endif()
endwhile()

if(problems)
  message(NOTICE "${output}")
  message(FATAL_ERROR "${problems}")
endif()
