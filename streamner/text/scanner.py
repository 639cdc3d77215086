"""The tokenizer's rules. Each takes a position and returns where its token ends.

A rule that does not apply returns the position that it was given. Every text is followed by a
NUL, which matches nothing, so looking ahead needs no bounds check. A rule either consumes what
it reads or reads a bounded stretch, which keeps the time linear.
"""

from streamner.jit import Ints, inner, kernel
from streamner.lanes import LANES, leading
from streamner.text.characters import (
    APOSTROPHE,
    DIGIT,
    EMOJI,
    EYES,
    FLAG,
    HANDLE,
    LETTER,
    LINE_BREAK,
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
JOINER, KEYCAP = 0x200D, 0x20E3
LONGEST_HOST = 100

# Each choice ends in a space, and a longer one comes before its prefix.
LINK_STARTS = encode("https:// http:// www. ")
DOMAINS = encode(
    "com org net edu gov info io ai app dev social fm tv ly uk ca au de fr xyz eu co blog "
)
CUT_SHORT = encode("... ")
CLITICS = encode("s m d ve ll re ")
ESCAPES = encode("&amp; &lt; &gt; &quot; ")
FACES = encode("<333 <33 <3 </3 ^_^ ^.^ ^-^ -_- -__- -___- -.- >_< >.< *_* *-* ;_; >:( >:) \\o/ ")


@kernel
def scan(
    text: Chars,
    table: Kinds,
    edges: Ints,
    splits_compounds: bool,
    kinds: Kinds,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    lines: Ints,
) -> int:
    """Fill in the arrays of `Tokens`, and return the count of lines. Blank ones don't count."""
    for at in range(len(text)):
        kinds[at] = table[text[at]]
    count = line = lines[0] = compound_end = 0
    for number in range(len(edges) - 1):
        bounds[number] = count
        at, limit = edges[number], edges[number + 1]
        while at < limit:
            if kinds[at] & SPACE:
                if (kinds[at] & LINE_BREAK or at == limit - 1) and count > lines[line]:
                    line += 1
                    lines[line] = count
                at += 1
                continue
            end = _run(kinds, at, WORD)
            if end == at:
                end = _symbol(text, kinds, at)
            elif not kinds[end] & SPACE:
                end = _word(text, kinds, at, at >= compound_end)
                if splits_compounds and _is_compound(text, kinds, at, end):
                    compound_end = end
                    end = _word(text, kinds, at, False)
            starts[count], ends[count] = at, end
            at, count = end, count + 1
    bounds[len(edges) - 1] = count
    return line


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
    count = LANES
    while count == LANES:
        count = leading(kinds, at, kind)
        at += count
    return at


@inner
def _word(text: Chars, kinds: Kinds, start: int, hyphens_join: bool) -> int:
    end = _run(kinds, start, WORD)
    if end == start + 1:
        if text[end] == KEYCAP:
            return _run(kinds, end, MODIFIER)
        if text[end] == SLASH and kinds[start] & LETTER:  # w/ and b/c
            return end + 2 if kinds[end + 1] & LETTER and not kinds[end + 2] & WORD else end + 1
    while (hyphens_join or text[end] != HYPHEN) and _joint(text, kinds, end) > end:
        end = _run(kinds, _joint(text, kinds, end), WORD)
    if text[end] == COLON and text[end + 1] == SLASH:
        for scheme in range(max(start, end - 5), end):
            if one_of(text, scheme, LINK_STARTS) > scheme:
                return _link(text, kinds, end + 3) if scheme == start else scheme
    if text[end] == DOT or text[end] == AT:
        if kinds[end + 1] & WORD and one_of(text, start, LINK_STARTS) > start:
            return _shortened(text, _link(text, kinds, end + 1))
        host = _host(text, kinds, end, False)
        if host > end:
            return _shortened(text, _link(text, kinds, host)) if text[host] == SLASH else host
        return max(end, _initials(text, kinds, start))
    return end


@inner
def _is_compound(text: Chars, kinds: Kinds, start: int, end: int) -> bool:
    """Words with a hyphen between them, unlike a link or an address that has one."""
    hyphen = False
    for at in range(start, end):
        if text[at] == AT or ((text[at] == DOT or text[at] == SLASH) and kinds[at + 1] & LETTER):
            return False
        hyphen |= text[at] == HYPHEN
    return hyphen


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
def _host(text: Chars, kinds: Kinds, start: int, in_mention: bool) -> int:
    """The rest of a host name or address. A full stop with no space after it is common, so this
    takes a usual ending, or two signs: a small ending, a mention, a second dot, a path."""
    at = end = start
    dots = 0
    while at - start < LONGEST_HOST and (text[at] == DOT or text[at] == AT):
        dots += text[at] == DOT
        label = at = at + 1
        while at - start < LONGEST_HOST and (kinds[at] & HANDLE or text[at] == HYPHEN):
            at += 1
        if at == label:
            break
        if text[label - 1] == DOT and kinds[at] & (WORD | LINK) != WORD | LINK:
            small = at - label > 1 and _run(kinds, label, LOWER) == at
            signs = (
                small + in_mention + (dots > 1 and at - label > 1) + (small and text[at] == SLASH)
            )
            if signs > 1 or one_of(text, label, DOMAINS) == at:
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
def _shortened(text: Chars, end: int) -> int:
    """Bluesky shows a long link without its scheme, and with three dots for its end."""
    return one_of(text, end, CUT_SHORT)


@inner
def _mention(text: Chars, kinds: Kinds, start: int) -> int:
    """A Bluesky handle is a host name, so it may have hyphens before its first dot."""
    end = name = _run(kinds, start, HANDLE)
    while name - start < LONGEST_HOST and text[name] == HYPHEN:
        name = _run(kinds, name + 1, HANDLE)
    host = _host(text, kinds, name, True)
    return host if host > name else end


@inner
def _symbol(text: Chars, kinds: Kinds, start: int) -> int:
    first, after = text[start], start + 1
    if first == AT and kinds[after] & HANDLE:
        return _mention(text, kinds, after)
    if first == HASH and kinds[after] & WORD:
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
