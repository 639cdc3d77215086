"""Statuses from Mastodon, whose text is sanitised HTML."""

import html
import re

from streamner.formats.posts.post import Post
from streamner.formats.posts.shapes import Payload

# Patterns rather than html.parser, which takes quadratic time over unclosed tags.
PARAGRAPH_END = re.compile(r"</(?:p|blockquote|pre|ul|ol|h[1-6])>\s*", re.IGNORECASE)
LINE_END = re.compile(r"<br\s*+/?>\n?|</li>\s*", re.IGNORECASE)
TAG = re.compile(r'</?[a-zA-Z](?:[^<>"]|"[^"<]*+")*+>')
REFERENCE = re.compile(r"&#?\w{1,32};")  # bounded: html.unescape raises on a very long number


def read_status(status: Payload) -> Post:
    original = status.reblog or status
    identifier = None if status.id is None else str(status.id)
    return Post(_text_of(original.content or ""), identifier, status.created_at, original.language)


def _text_of(markup: str) -> str:
    text = TAG.sub("", LINE_END.sub("\n", PARAGRAPH_END.sub("\n\n", markup))).rstrip("\n")
    return REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)
