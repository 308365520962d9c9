"""Makes every Python under scripts/sanitized look for leaks while its objects are still alive.

Later on, the interpreter and its extensions drop what they never free, which would need
suppressions broad enough to hide real leaks. A check made by hand replaces that later one.
"""

import atexit
import ctypes

atexit.register(getattr(ctypes.CDLL(None), "__lsan_do_leak_check"))
