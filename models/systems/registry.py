"""The class of each architecture that a preset or a stored model may name."""

from models.systems.base import System
from models.systems.detector import Detector
from models.systems.editors import Concurrent, Modular
from models.systems.pointer import Pointer
from models.systems.reranker import Reranker
from models.systems.seq2seq import Seq2Seq

ARCHITECTURES: dict[str, type[System]] = {
    "copy": System,
    "detector": Detector,
    "lstm": Modular,
    "concurrent": Concurrent,
    "pointer": Pointer,
    "seq2seq": Seq2Seq,
    "reranker": Reranker,
}
