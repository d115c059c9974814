"""`Estimand`, under the name and path that release 3925ed1 documented."""

from paretolab.ope.estimand import Estimand as Task

__all__ = ["Task"]
