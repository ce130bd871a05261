"""The record of writes, which makes each land once however often its call is repeated."""
