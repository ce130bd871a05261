"""What a user can set about the link."""

from attrs import frozen


@frozen
class LinkSettings:
    port: int = 3002
    timeout: float = 5.0
    extra_origins: tuple[str, ...] = ()
