"""A fine-tuned Hugging Face encoder as the teacher. The only module that needs torch."""

import html
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

TRAINING_BATCH = 16
LABELLING_BATCH = 32
MAX_PIECES = 500
MAX_PIECES_PER_WORD = 6
UNSCORED = -100

Encoded = tuple[list[int], list[int]]  # piece ids, and where each word's first piece is


class Transformer:
    """Labels each word by its first piece."""

    def __init__(self, name: str | Path, **config: Any) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        self._network = AutoModelForTokenClassification.from_pretrained(
            name, ignore_mismatched_sizes=True, dtype=torch.float32, **config
        ).to(self._device)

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
        encoded = self._encode(tweets)
        names = self._network.config.id2label
        labels = [["O"] * len(words) for words in tweets]
        by_length = sorted(range(len(tweets)), key=lambda n: len(encoded[n][0]))
        self._network.eval().to(torch.bfloat16)
        for first in range(0, len(by_length), LABELLING_BATCH):
            batch = by_length[first : first + LABELLING_BATCH]
            with torch.inference_mode():
                best = self._logits([encoded[n] for n in batch]).argmax(-1).tolist()
            for n, row in zip(batch, best, strict=True):
                for word, piece in enumerate(encoded[n][1]):
                    labels[n][word] = names[row[piece]]
        return labels

    def _fit(
        self,
        encoded: list[Encoded],
        targets: list[list[int]],
        epochs: int,
        learning_rate: float,
        rng: random.Random,
    ) -> None:
        weights = self._unfrozen_weights()
        optimiser = torch.optim.AdamW(weights, lr=learning_rate, fused=True)
        batches = [batch for _ in range(epochs) for batch in _similar_lengths(encoded, rng)]
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        words_per_batch = TRAINING_BATCH * sum(map(len, targets)) / len(targets)
        self._network.train()
        for batch in tqdm(batches, desc="Fine-tuning", unit="batch", disable=None):
            with torch.autocast(self._device.type, torch.bfloat16):
                logits = self._logits([encoded[n] for n in batch])
            wanted = torch.full(logits.shape[:2], UNSCORED)
            for row, n in enumerate(batch):
                firsts = encoded[n][1]
                wanted[row, firsts] = torch.tensor(targets[n][: len(firsts)])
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

    def _logits(self, batch: list[Encoded]) -> torch.Tensor:
        padded = self._tokenizer.pad({"input_ids": [ids for ids, _ in batch]}, return_tensors="pt")
        logits: torch.Tensor = self._network(**padded.to(self._device)).logits
        return logits

    def _encode(self, tweets: Sequence[Sequence[str]]) -> list[Encoded]:
        vocabulary = list({word for words in tweets for word in words})
        spelled = [self._shorten(word) for word in vocabulary]
        pieces = self._tokenizer(spelled, add_special_tokens=False)["input_ids"] if spelled else []
        pieces_of = dict(zip(vocabulary, pieces, strict=True))
        encoded = []
        for words in tweets:
            ids, firsts = [self._tokenizer.cls_token_id], []
            for word in words:
                if len(ids) > MAX_PIECES:
                    break
                firsts.append(len(ids))
                kept = MAX_PIECES_PER_WORD if any(map(str.isalnum, word)) else 1
                ids += pieces_of[word][:kept] or [self._tokenizer.unk_token_id]
            encoded.append(([*ids, self._tokenizer.sep_token_id], firsts))
        return encoded

    def _shorten(self, word: str) -> str:
        """URLs and handles cost many pieces and say little."""
        if word.startswith(("http://", "https://")):
            return "http"
        if word.startswith("@") and len(word) > 1 and not self._network.config.reads_mentions:
            return "@user"
        return html.unescape(word).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _similar_lengths(encoded: list[Encoded], rng: random.Random) -> list[list[int]]:
    """One epoch of shuffled batches that need little padding."""
    order = sorted(range(len(encoded)), key=lambda n: len(encoded[n][0]) + rng.uniform(0, 4))
    batches = [order[n : n + TRAINING_BATCH] for n in range(0, len(order), TRAINING_BATCH)]
    rng.shuffle(batches)
    return batches
