"""Keyword arguments as the C library's options."""
from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from starcg._library import c_text, check, ffi, lib, text_of

_described = (lib.starcg_option_describe(index, ffi.NULL, ffi.NULL) for index in itertools.count())
KEYWORDS = [text_of(name).replace("-", "_") for name in itertools.takewhile(bool, _described)]


def _texts(keyword: str, value: Any) -> list[Any]:
    if value is None:
        return []
    if keyword == "plugin_option" and isinstance(value, Mapping):
        return [f"{key}={setting}" for key, setting in value.items()]
    if keyword in ("plugin", "plugin_option") and isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, (bool, np.bool_)):
        return ["on" if value else "off"]
    if isinstance(value, (float, np.floating)) and keyword not in ("rtol", "atol") and float(value).is_integer():
        return [int(value)]
    return [value]


def settings(options: Mapping[str, Any]) -> Iterator[tuple[str, bytes, bytes]]:
    """Each keyword, with its name and its value in C. Plug-ins come first, since other values may name their parts."""
    for keyword in sorted(options, key=lambda keyword: keyword != "plugin"):
        if keyword not in KEYWORDS:
            raise TypeError(f"no option is named '{keyword}'; the options are {', '.join(KEYWORDS)}")
        for value in _texts(keyword, options[keyword]):
            yield keyword, keyword.replace("_", "-").encode(), c_text(value if isinstance(value, os.PathLike) else str(value), keyword)


def c_options(options: Mapping[str, Any]) -> Any:
    made = ffi.new("starcg_options **")
    check(lib.starcg_options_create(made))
    handle = ffi.gc(made[0], lib.starcg_options_free)
    for keyword, name, value in settings(options):
        check(lib.starcg_options_set(handle, name, value), keyword)
    return handle
