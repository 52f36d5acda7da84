"""Prints every answer of the first device, knowing only what `cl-codegen export` says.

Usage: python3 device_info.py opencl.json
"""

import ctypes
import json
import struct
import sys
from typing import Any

POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)
with open(sys.argv[1], encoding="utf-8") as file:
    EXPORT = json.load(file)
TYPES = {entry["name"]: entry for entry in EXPORT["types"]}


def split_array(c_type: str) -> tuple[str, str]:
    """The element type and the outermost length, which may be empty."""
    element, _, lengths = c_type.partition("[")
    length, _, inner = lengths.partition("]")
    return element + inner, length


def size_of(c_type: str) -> int:
    if c_type.endswith("]"):
        element, length = split_array(c_type)
        return size_of(element) * int(length)
    return POINTER_SIZE if c_type.endswith("*") else TYPES[c_type]["size"]


def decode(c_type: str, data: bytes) -> Any:
    if c_type.endswith("]"):
        element, _ = split_array(c_type)
        if element == "char":
            return data.split(b"\0")[0].decode(errors="replace")
        step = size_of(element)
        return [decode(element, data[start : start + step]) for start in range(0, len(data), step)]
    if c_type.endswith("*"):
        return hex(int.from_bytes(data, sys.byteorder))
    entry = TYPES[c_type]
    if entry["kind"] == "integer":
        return int.from_bytes(data, sys.byteorder, signed=entry["signed"])
    if entry["kind"] == "float":
        return struct.unpack("f" if entry["size"] == 4 else "d", data)[0]
    if entry["kind"] in ("alias", "vector"):
        return decode(entry["type"], data)
    return {
        field["name"]: decode(field["type"], data[field["offset"] :][: size_of(field["type"])])
        for field in entry["fields"]
    }


def main() -> None:
    opencl = ctypes.CDLL("libOpenCL.so.1")
    platform, device, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    any_type = ctypes.c_uint64(0xFFFFFFFF)
    if opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) or opencl.clGetDeviceIDs(
        platform, any_type, 1, ctypes.byref(device), None
    ):
        sys.exit("There is no OpenCL device.")
    for query in EXPORT["queries"]:
        if query["function"] != "clGetDeviceInfo" or query["c_type"] is None:
            continue
        if opencl.clGetDeviceInfo(device, query["value"], ctypes.c_size_t(0), None, ctypes.byref(size)) == 0:
            answer = ctypes.create_string_buffer(size.value)
            if opencl.clGetDeviceInfo(device, query["value"], size, answer, None) == 0:
                print(query["name"], "=", repr(decode(query["c_type"], answer.raw)))


main()
