"""AWS's binary event-stream framing, as SageMaker sends it."""

import json
import random
import struct
import zlib


def _headers(values: dict[str, str]) -> bytes:
    string_type = 7
    return b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", string_type, len(value)) + value.encode()
        for name, value in values.items()
    )


def _message(headers: bytes, payload: bytes) -> bytes:
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    body = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return body + struct.pack(">I", zlib.crc32(body))


_PART = _headers(
    {":event-type": "PayloadPart", ":content-type": "application/octet-stream", ":message-type": "event"}
)
_STREAM_ERROR = _headers(
    {":exception-type": "ModelStreamError", ":content-type": "application/json", ":message-type": "exception"}
)


def payload_part(data: bytes) -> bytes:
    return _message(_PART, data)


def stream_error(code: str, message: str) -> bytes:
    return _message(_STREAM_ERROR, json.dumps({"ErrorCode": code, "Message": message}).encode())


def cut(data: bytes, chance: float) -> list[bytes]:
    """The data, perhaps in two pieces that part at any byte, even inside a character."""
    if len(data) < 2 or random.random() >= chance:
        return [data]
    at = random.randrange(1, len(data))
    return [data[:at], data[at:]]
