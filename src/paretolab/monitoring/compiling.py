"""How this package's inner loops are compiled."""

import numba

# Numba's cache notices an edit only to a function's own file, so no kernel calls into another file.
compiled = numba.njit(cache=True, fastmath=True, error_model="numpy")
