"""Whyfore without its extras. In CI, PLAIN_PYTHON is a real plain install; elsewhere the extras are hidden."""

import os
import sys

_HOSTING = ["authlib", "dask", "distributed", "fsspec", "httpx", "psycopg", "pymysql", "s3fs"]
_HIDDEN = (
    "import runpy, sys; from core.base.extra import MODULES; "
    f"sys.modules.update(dict.fromkeys([*MODULES, *{_HOSTING}])); "
    "runpy.run_module('whyfore', run_name='__main__')"
)
_PYTHON = os.environ.get("PLAIN_PYTHON")
COMMAND = (_PYTHON, "-m", "whyfore") if _PYTHON else (sys.executable, "-c", _HIDDEN)
