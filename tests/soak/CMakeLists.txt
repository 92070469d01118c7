# It is meant for long runs too.
add_compile_options($<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O2,-O2>)

# A GPU's free memory would change with other processes.
sluice_add_tests(soak soak.cu PROPERTIES RUN_SERIAL TRUE)
