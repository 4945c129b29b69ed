# Built-in functions that only the CPU offers.
foreach(family async_copy clock enqueue pipe)
  weft_add_builtins(cpu_${family} ${family}.cl)
endforeach()
