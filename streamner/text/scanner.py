"""The tokenizer's rules. Each takes a position and returns where its token ends.

A rule that does not apply returns the position that it was given. Every text is followed by a
NUL, which matches nothing, so looking ahead needs no bounds check. A rule either consumes what
it reads or reads a bounded stretch, which keeps the time linear.
"""

from streamner.jit import Ints, inner, kernel
from streamner.text.characters import (
    APOSTROPHE,
    DIGIT,
    EMOJI,
    EYES,
    FLAG,
    HANDLE,
    LETTER,
    LINK,
    LOWER,
    MODIFIER,
    MOUTH,
    SPACE,
    STOP,
    WORD,
    Chars,
    Kinds,
    encode,
)

AMPERSAND, AT, CLOSE, COLON, COMMA, DOLLAR, DOT, HASH, HYPHEN, OPEN, SLASH = map(ord, "&@):,$.#-(/")
OPEN_SQUARE, CLOSE_SQUARE, SMALL_S = map(ord, "[]s")
WIDE_AT, WIDE_HASH, JOINER, KEYCAP, AS_EMOJI = 0xFF20, 0xFF03, 0x200D, 0x20E3, 0xFE0F
LONGEST_HOST = 100

# Each choice ends in a space, and a longer one comes before its prefix.
LINK_STARTS = encode("https:// http:// www. ")
DOMAINS = encode("com org net edu gov info io ai app dev social fm tv ly uk ca au de fr ")
CLITICS = encode("s m d ve ll re ")
ESCAPES = encode("&amp; &lt; &gt; &quot; ")
FACES = encode("<333 <33 <3 </3 ^_^ ^.^ ^-^ -_- -__- -___- -.- >_< >.< *_* *-* ;_; >:( >:) \\o/ ")


@kernel
def scan(
    text: Chars, table: Kinds, origins: Ints, kinds: Kinds, starts: Ints, ends: Ints, bounds: Ints
) -> int:
    """Fill in each token's start and end, and each text's first token. Returns their count."""
    for at in range(len(text)):
        kinds[at] = table[text[at]]
    count = 0
    for number in range(len(origins) - 1):
        bounds[number] = count
        at, limit = origins[number], origins[number + 1]
        while at < limit:
            if kinds[at] & SPACE:
                at += 1
                continue
            starts[count] = at
            at = _word(text, kinds, at) if kinds[at] & WORD else _symbol(text, kinds, at)
            ends[count] = at
            count += 1
    bounds[len(origins) - 1] = count
    return count


@inner
def one_of(text: Chars, at: int, choices: Chars) -> int:
    """The end of the first choice that is written here, in either case."""
    end, matching = at, True
    for wanted in choices:
        if wanted == 32:
            if matching:
                return end
            end, matching = at, True
        elif matching:
            found = text[end]
            matching = (found + 32 if 65 <= found <= 90 else found) == wanted
            end += 1
    return at


@inner
def _run(kinds: Kinds, at: int, kind: int) -> int:
    while kinds[at] & kind:
        at += 1
    return at


@inner
def _word(text: Chars, kinds: Kinds, start: int) -> int:
    end = _run(kinds, start, WORD)
    if kinds[end] & SPACE:
        return end
    if end == start + 1:
        if text[end] == KEYCAP or (text[end] == AS_EMOJI and kinds[start] & DIGIT):
            return _run(kinds, end, MODIFIER)
        if text[end] == SLASH and kinds[start] & LETTER:  # w/ and b/c
            return end + 2 if kinds[end + 1] & LETTER and not kinds[end + 2] & WORD else end + 1
    while _joint(text, kinds, end) > end:
        end = _run(kinds, _joint(text, kinds, end), WORD)
    if text[end] == COLON and text[end + 1] == SLASH:
        for scheme in range(max(start, end - 5), end):
            if one_of(text, scheme, LINK_STARTS) > scheme:
                return _link(text, kinds, end + 3) if scheme == start else scheme
    if text[end] == DOT or text[end] == AT:
        if kinds[end + 1] & WORD and one_of(text, start, LINK_STARTS) > start:
            return _link(text, kinds, end + 1)
        host = _host(text, kinds, end)
        if host > end:
            return _link(text, kinds, host) if text[host] == SLASH else host
        return max(end, _initials(text, kinds, start))
    return end


@inner
def _joint(text: Chars, kinds: Kinds, at: int) -> int:
    """Punctuation inside a word: e-mail, don't, AT&T, 7:30. The 's of a possessive splits off."""
    if not kinds[at] & SPACE and kinds[at + 1] & WORD:
        mark = text[at]
        escape = one_of(text, at, ESCAPES) if mark == AMPERSAND else at
        if escape > at:
            return escape if kinds[escape] & WORD else at
        if mark == HYPHEN or mark == AMPERSAND or mark == JOINER:
            return at + 1
        if kinds[at] & APOSTROPHE:
            return at if text[at + 1] | 32 == SMALL_S and not kinds[at + 2] & WORD else at + 1
        in_number = kinds[at - 1] & kinds[at + 1] & DIGIT
        if in_number and (mark == DOT or mark == COMMA or mark == COLON or mark == SLASH):
            return at + 1
    return at


@inner
def _initials(text: Chars, kinds: Kinds, start: int) -> int:
    """U.S., p.m. and t.v"""
    at = start
    while kinds[at] & LETTER and text[at + 1] == DOT:
        at += 2
    if at > start and kinds[at] & LETTER and not kinds[at + 1] & WORD:
        at += 1
    return at if at - start > 2 else start


@inner
def _host(text: Chars, kinds: Kinds, start: int) -> int:
    """The rest of a host name or e-mail address, which a path or a common domain must confirm."""
    at = end = start
    while at - start < LONGEST_HOST and (text[at] == DOT or text[at] == AT):
        label = at = at + 1
        while at - start < LONGEST_HOST and (kinds[at] & HANDLE or text[at] == HYPHEN):
            at += 1
        if at == label:
            break
        if text[label - 1] == DOT and not kinds[at] & WORD:
            short = at - label == 2 and kinds[label] & kinds[label + 1] & LOWER
            if one_of(text, label, DOMAINS) == at or (short and text[at] == SLASH):
                end = at
    return end


@inner
def _link(text: Chars, kinds: Kinds, start: int) -> int:
    """The rest of a URL, less the sentence's punctuation and any bracket that it did not open."""
    at = end = start
    depth = 0
    while kinds[at] & LINK:
        if text[at] == OPEN or text[at] == OPEN_SQUARE:
            depth += 1
        elif text[at] == CLOSE or text[at] == CLOSE_SQUARE:
            if depth == 0:
                break
            depth -= 1
            end = at + 1
        elif not kinds[at] & STOP:
            end = at + 1
        at += 1
    return end


@inner
def _symbol(text: Chars, kinds: Kinds, start: int) -> int:
    first, after = text[start], start + 1
    if (first == AT or first == WIDE_AT) and kinds[after] & HANDLE:
        return _host(text, kinds, _run(kinds, after, HANDLE))
    if (first == HASH or first == WIDE_HASH) and kinds[after] & WORD:
        return _run(kinds, after, WORD)
    if first == DOLLAR and kinds[after] & LETTER:
        return _run(kinds, after, WORD)
    if kinds[start] & (EMOJI | FLAG) or kinds[after] & MODIFIER:
        return _emoji(text, kinds, start)
    if kinds[after] & SPACE:
        return after
    if first == AMPERSAND:
        return max(after, one_of(text, start, ESCAPES))
    if kinds[start] & APOSTROPHE:
        clitic = one_of(text, after, CLITICS)
        if clitic > after and not kinds[clitic] & WORD:
            return clitic
    face = _emoticon(text, kinds, start)
    if face > start:
        return face
    while text[after] == first or kinds[start] & kinds[after] & STOP:
        if kinds[after] & EYES and _emoticon(text, kinds, after) > after:
            break
        if (first == AT or first == HASH or first == DOLLAR) and kinds[after + 1] & WORD:
            break
        after += 1
    return after


@inner
def _emoji(text: Chars, kinds: Kinds, start: int) -> int:
    if kinds[start] & kinds[start + 1] & FLAG:
        return start + 2
    end = _run(kinds, start + 1, MODIFIER)
    while text[end] == JOINER:
        end = _run(kinds, end + 2 if kinds[end + 1] & EMOJI else end + 1, MODIFIER)
    return end


@inner
def _emoticon(text: Chars, kinds: Kinds, start: int) -> int:
    end = start
    if kinds[start] & EYES:
        mouth = start + 1
        if kinds[mouth] & APOSTROPHE:
            mouth += 1
        if text[mouth] == HYPHEN:
            mouth += 1
        if kinds[mouth] & MOUTH:
            end = mouth + 1
            while text[end] == text[mouth]:
                end += 1
    elif text[start] == OPEN:
        eyes = start + 2 if text[start + 1] == HYPHEN else start + 1
        if kinds[eyes] & EYES and kinds[eyes + 1] & SPACE:
            end = eyes + 1
    if end == start:
        end = one_of(text, start, FACES)
    return start if kinds[end] & WORD and kinds[end - 1] & WORD else end
