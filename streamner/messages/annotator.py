"""From payloads to output messages: all that `streamner tag` and the daemon have in common."""

from collections.abc import Sequence

from msgspec.structs import replace

from streamner.formats.posts import Post
from streamner.messages.languages import language_of
from streamner.messages.message import Deletion, Message, Output
from streamner.messages.settings import TaggingSettings
from streamner.tagging.tagger import Entity, load

CHECKSUM_DIGITS = 8


class Annotator:
    def __init__(self, settings: TaggingSettings) -> None:
        self.tagger = load(
            settings.model,
            names=settings.names,
            types=settings.types or None,
            min_confidence=settings.min_confidence,
        )
        self.settings = settings
        self.decoder = settings.decoder()
        self.decode = self.decoder.decode
        languages = () if settings.any_language else self.tagger.model.languages
        self._languages = set(map(language_of, languages))

    def outputs(self, posts: Sequence[Post]) -> Sequence[Output]:
        """A message for each post and a deletion for each notice of one, in order."""
        if not self.settings.publish_deletions:
            return self.annotate(posts)
        messages = iter(self.annotate([post for post in posts if not post.deleted]))
        return [Deletion(post.id or "", True) if post.deleted else next(messages) for post in posts]

    def annotate(self, posts: Sequence[Post]) -> list[Message]:
        """One message for each post, in order."""
        texts = [post.text for post in posts]
        skipped = self._in_other_languages(posts)
        for index in skipped:
            texts[index] = ""
        found = self.tagger.tag_batch(texts)
        foreign = self.tagger.tag_foreign([posts[index].text for index in skipped])
        for index, entities in zip(skipped, foreign, strict=True):
            texts[index], found[index] = posts[index].text, entities
        if self.settings.offsets == "utf-16":
            found = list(map(_in_utf16, texts, found))
        model = self.tagger.model.id
        messages = [
            Message(post.id, post.text, entities, model, post.created_at, post.lang, post.source)
            for post, entities in zip(posts, found, strict=True)
        ]
        if self.settings.keep:
            for m, post in zip(messages, posts, strict=True):
                m.author, m.url, m.platform, m.time, m.repost_of, m.reply_to = post.kept
                m.fields = post.fields
        for index in skipped:
            messages[index].skipped = "language"
        if self.tagger.names is not None:
            checksum = self.tagger.names.checksum[:CHECKSUM_DIGITS]
            for message in messages:
                message.names = checksum
        return messages

    def _in_other_languages(self, posts: Sequence[Post]) -> list[int]:
        others = {code for code in {post.lang for post in posts} if not self._covers(code)}
        if not others:
            return []
        return [
            index
            for index, post in enumerate(posts)
            if post.lang in others and not any(map(self._covers, post.other_langs))
        ]

    def _covers(self, code: str | None) -> bool:
        language = language_of(code or "")
        return language is None or not self._languages or language in self._languages


def _in_utf16(text: str, entities: list[Entity]) -> list[Entity]:
    if not entities or text.isascii():
        return entities
    converted = []
    position = end = 0
    for entity in entities:
        start = end + _utf16_length(text[position : entity.start])
        position, end = entity.end, start + _utf16_length(entity.text)
        converted.append(replace(entity, start=start, end=end))
    return converted


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
