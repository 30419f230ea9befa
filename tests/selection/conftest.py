import csv
import random

import pytest

POLITE = "the page has a good source for this and you should read it again with more care"
RUDE = ["idiot", "moron", "stupid"]


@pytest.fixture(scope="session")
def write_table():
    def write(path, header, rows):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
        return str(path)

    return write


@pytest.fixture(scope="session")
def made_up_comments():
    """Pairs of text and label. Every third has a rude word."""

    def make(count, seed=0):
        draw = random.Random(seed)
        comments = []
        for number in range(count):
            words = draw.choices(POLITE.split(), k=draw.randint(6, 14))
            if toxic := number % 3 == 0:
                words[draw.randrange(len(words))] = draw.choice(RUDE)
            comments.append((" ".join(words), int(toxic)))
        return comments

    return make


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Saves a random BERT with these labels; without labels it has no classifying head."""
    import torch
    import transformers

    def make(labels=None, **settings):
        folder = tmp_path_factory.mktemp("model")
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *POLITE.split(), *RUDE]
        vocabulary = {word: index for index, word in enumerate(words)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        if labels:
            settings |= {"id2label": dict(enumerate(labels)), "initializer_range": 0.3}
        config = transformers.BertConfig(
            vocab_size=len(words),
            hidden_size=32,
            intermediate_size=64,
            num_hidden_layers=2,
            num_attention_heads=2,
            max_position_embeddings=64,
            **settings,
        )
        torch.manual_seed(0)
        kind = transformers.BertForSequenceClassification if labels else transformers.BertModel
        kind(config).save_pretrained(folder)
        return folder

    return make
