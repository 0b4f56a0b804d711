"""Python loads this file in each process that a test starts.

Torch and Numba make millions of objects as they are imported. Searching those for garbage, during
the import and again at exit, takes a quarter of a short process's time.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
