"""A fine-tuned Hugging Face encoder as the teacher. The only module that needs torch."""

import html
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from llvmlite.binding import get_host_cpu_features
from tqdm import tqdm
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

from offline.distill.windows import windows

TRAINING_BATCH = 16
LABELLING_BATCH = 32
MAX_PIECES = 512  # also where a teacher states no limit; more would cost much and add little
MAX_PIECES_PER_WORD = 6
UNSCORED = -100
BFLOAT16_INSTRUCTIONS = ("avx512bf16", "amx-bf16", "bf16")  # the last is Arm's


class Window(NamedTuple):
    """A tweet, or as much of a long one as the network takes."""

    tweet: int
    pieces: list[int]
    firsts: dict[int, int]  # for each word that it labels, where its first piece is


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Where torch emulates it, it is several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # oneDNN says yes to any AVX-512, so the processor is asked as well.
    return (
        torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        and any(map(get_host_cpu_features().get, BFLOAT16_INSTRUCTIONS))
    )


class Transformer:
    """Labels each word by its first piece."""

    def __init__(self, name: str | Path, **config: Any) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._bfloat16 = has_bfloat16(self._device)
        self._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        self._network = AutoModelForTokenClassification.from_pretrained(
            name, ignore_mismatched_sizes=True, dtype=torch.float32, **config
        ).to(self._device)

    @property
    def max_pieces(self) -> int:
        """A tokenizer may report no real limit, and RoBERTa's positions start after its padding."""
        positions = [
            table.num_embeddings - (0 if table.padding_idx is None else table.padding_idx + 1)
            for name, table in self._network.named_modules()
            if name.endswith("position_embeddings") and isinstance(table, torch.nn.Embedding)
        ]
        stated = getattr(self._network.config, "max_position_embeddings", MAX_PIECES)
        return int(min(MAX_PIECES, self._tokenizer.model_max_length, stated, *positions))

    @classmethod
    def fine_tune(
        cls,
        name: str,
        tweets: Sequence[Sequence[str]],
        labels: Sequence[Sequence[str]],
        *,
        reads_mentions: bool,
        epochs: int,
        learning_rate: float,
        seed: int,
    ) -> "Transformer":
        """Start from a model on the hub, or from the folder of an earlier teacher."""
        torch.manual_seed(seed)
        ids = {label: n for n, label in enumerate(sorted({x for row in labels for x in row}))}
        teacher = cls(name, label2id=ids, id2label=dict(enumerate(ids)))
        teacher._network.config.reads_mentions = reads_mentions
        targets = [[ids[label] for label in row] for row in labels]
        teacher._fit(teacher._encode(tweets), targets, epochs, learning_rate, random.Random(seed))
        return teacher

    def save(self, directory: Path) -> None:
        self._network.save_pretrained(directory)
        self._tokenizer.save_pretrained(directory)

    def tag_tokens(self, tweets: Sequence[Sequence[str]]) -> list[list[str]]:
        names = self._network.config.id2label
        labels = [["O"] * len(words) for words in tweets]
        by_length = sorted(self._encode(tweets), key=lambda window: len(window.pieces))
        self._network.eval().to(torch.bfloat16 if self._bfloat16 else torch.float32)
        for first in range(0, len(by_length), LABELLING_BATCH):
            batch = by_length[first : first + LABELLING_BATCH]
            with torch.inference_mode():
                best = self._logits(batch).argmax(-1).tolist()
            for window, row in zip(batch, best, strict=True):
                for word, piece in window.firsts.items():
                    labels[window.tweet][word] = names[row[piece]]
        return labels

    def _fit(
        self,
        encoded: list[Window],
        targets: list[list[int]],
        epochs: int,
        learning_rate: float,
        rng: random.Random,
    ) -> None:
        weights = self._unfrozen_weights()
        optimiser = torch.optim.AdamW(weights, lr=learning_rate, fused=True)
        batches = [batch for _ in range(epochs) for batch in _similar_lengths(encoded, rng)]
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        words_per_batch = TRAINING_BATCH * sum(map(len, targets)) / len(encoded)
        self._network.train()
        for batch in tqdm(batches, desc="Fine-tuning", unit="batch", disable=None):
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
                logits = self._logits(batch)
            wanted = torch.full(logits.shape[:2], UNSCORED)
            for row, (tweet, _, firsts) in enumerate(batch):
                wanted[row, [*firsts.values()]] = torch.tensor([targets[tweet][n] for n in firsts])
            loss = torch.nn.functional.cross_entropy(
                logits.float().transpose(1, 2), wanted.to(self._device), reduction="sum"
            )
            # A mean per batch would weigh the words of short tweets above the rest.
            torch.autograd.backward(loss / words_per_batch)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    def _unfrozen_weights(self) -> list[torch.nn.Parameter]:
        """Freeze the embeddings and the lowest quarter of the layers, to save time."""
        frozen = [f".{n}." for n in range(self._network.config.num_hidden_layers // 4)]
        for name, weight in self._network.named_parameters():
            weight.requires_grad = not any(part in name for part in ["embeddings", *frozen])
        return [weight for weight in self._network.parameters() if weight.requires_grad]

    def _logits(self, batch: list[Window]) -> torch.Tensor:
        padded = self._tokenizer.pad({"input_ids": [x.pieces for x in batch]}, return_tensors="pt")
        logits: torch.Tensor = self._network(**padded.to(self._device)).logits
        return logits

    def _encode(self, tweets: Sequence[Sequence[str]]) -> list[Window]:
        vocabulary = list({word for words in tweets for word in words})
        spelled = [self._shorten(word) for word in vocabulary]
        pieces = self._tokenizer(spelled, add_special_tokens=False)["input_ids"] if spelled else []
        pieces_of = {
            word: own[: MAX_PIECES_PER_WORD if any(map(str.isalnum, word)) else 1]
            or [self._tokenizer.unk_token_id]
            for word, own in zip(vocabulary, pieces, strict=True)
        }
        encoded, room = [], self.max_pieces - 2  # less the marks at both ends
        for tweet, words in enumerate(tweets):
            for read, labelled in windows([len(pieces_of[word]) for word in words], room):
                ids, firsts = [self._tokenizer.cls_token_id], {}
                for word in read:
                    if word in labelled:
                        firsts[word] = len(ids)
                    ids += pieces_of[words[word]]
                encoded.append(Window(tweet, [*ids, self._tokenizer.sep_token_id], firsts))
        return encoded

    def _shorten(self, word: str) -> str:
        """URLs and handles cost many pieces and say little."""
        if word.startswith(("http://", "https://")):
            return "http"
        if word.startswith("@") and len(word) > 1 and not self._network.config.reads_mentions:
            return "@user"
        return html.unescape(word).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _similar_lengths(encoded: list[Window], rng: random.Random) -> list[list[Window]]:
    """One epoch of shuffled batches that need little padding."""
    order = sorted(encoded, key=lambda window: len(window.pieces) + rng.uniform(0, 4))
    batches = [order[n : n + TRAINING_BATCH] for n in range(0, len(order), TRAINING_BATCH)]
    rng.shuffle(batches)
    return batches
