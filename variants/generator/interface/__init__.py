"""What a workload's code declares, as nvcc itself tells it: kernels, parameters and variables.

probe          compiles the code, with debug information and without
debug_info     the types of parameters and variables
ptx            which kernel reaches which function and variable
checks         the experiment's description, held against those
descriptions   those types as an experiment would describe them
"""
