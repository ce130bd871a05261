"""Synthetic pages and streams: written for these tests, not captured from Kagi."""

import json
from html import escape

TOKEN = "Synth3tic_A.b0gus-T0KEN_that-opens-nothing-at-all-012345"

CAPTCHA = '<html><body><div class="wide cf-turnstile"></div></body></html>'
SIGN_IN = '<html><body><form action="/loginname?next=1"></form></body></html>'


def page(*blocks):
    return (
        f'<!DOCTYPE html><html><head><link rel="search" href="/opensearch_html.xml/{TOKEN}"></head>'
        f'<body><div class="x _0_main-search-results">{"".join(blocks)}</div></body></html>'
    )


def result(title, url="https://example.com/", snippet="", date=None):
    """A main result. `title` and `snippet` are HTML."""
    time = f'<span class="__sri-time ">{date}</span>' if date else ""
    return (
        f'<div class="_0_SRI search-result "><a class="__sri_title_link x" href="{escape(url)}">'
        f'{title}</a><div class="__sri-desc"><div>{time} {snippet} '
        '<a class="summarize-link" href="/summarizer">Summarize</a></div></div></div>'
    )


def sub_result(title, url="https://example.com/sub"):
    return (
        '<div class="sr-group"><div class="__srgi">'
        f'<h3 class="__srgi-title"><a href="{url}">{title}</a></h3></div></div>'
    )


NOTHING_FOUND = page('<div class="not-found-box"></div>')


def frame(tag, **body):
    return f"{tag}:{json.dumps(body)}\0\n".encode()


def update(status="generating"):
    return frame("update", output_text="<p>So far</p>", output_data={"status": status})


def snapshots(markdown):
    return update() + frame("final", output_text="<p>HTML</p>", output_data={"markdown": markdown})


def messages(markdown):
    return frame("hi", v="1") + frame("new_message.json", state="done", md=markdown, reply="<p>")


def bare(markdown):
    return json.dumps({"output_data": {"markdown": markdown}}, indent=1).encode()


FORMS = [snapshots, messages, bare]
