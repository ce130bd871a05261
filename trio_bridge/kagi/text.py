"""Measuring and shortening text by its UTF-8 bytes, which is how results are limited."""


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def clip(text: str, max_bytes: int) -> str:
    if size(text) <= max_bytes:
        return text
    return text.encode(errors="replace")[: max_bytes - size("…")].decode(errors="ignore") + "…"
