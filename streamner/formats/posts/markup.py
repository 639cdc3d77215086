"""From a post's text as its source writes it, to the text that its author typed."""

import html
import re

# Patterns rather than html.parser, which takes quadratic time over unclosed tags.
PARAGRAPH_END = re.compile(r"</(?:p|blockquote|pre|ul|ol|h[1-6])>\s*", re.IGNORECASE)
LINE_END = re.compile(r"<br\s*+/?>\n?|</li>\s*", re.IGNORECASE)
TAG = re.compile(r'</?[a-zA-Z](?:[^<>"]++|"[^"<]*+")*+>')
REFERENCE = re.compile(r"&#?\w{1,32};")  # bounded: html.unescape raises on a very long number


def from_twitter(text: str) -> str:
    """Twitter escapes only these three, so html.unescape would spoil a URL's "&copy=1"."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def from_twarc_csv(text: str) -> str:
    return from_twitter(text).replace(r"\n", "\n")


def from_html(markup: str) -> str:
    text = markup.removeprefix("<p>").removesuffix("</p>")  # which is all the markup of many
    if "<" in text:
        text = TAG.sub("", LINE_END.sub("\n", PARAGRAPH_END.sub("\n\n", text)))
    text = text.rstrip("\n")
    if "&" in text:
        text = text.replace("&#39;", "'").replace("&quot;", '"')  # the commonest, quickly
    return REFERENCE.sub(_unescaped, text) if "&" in text else text


def _unescaped(reference: re.Match[str]) -> str:
    return html.unescape(reference[0])
