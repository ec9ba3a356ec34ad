import os

# Test processes already fill the cores, and BLAS threads that wait on each other then cost minutes.
os.environ.setdefault("OMP_NUM_THREADS", "1")
