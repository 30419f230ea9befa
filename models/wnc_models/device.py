"""Where networks run, and in what precision."""

import ctypes
import platform
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wnc.errors import WncError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device(name: str = "auto") -> Any:
    """The torch device for "cpu", "gpu" or "auto", which takes a GPU if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "gpu" and accelerator is None:
        raise WncError("torch finds no GPU on this machine: use --device cpu")
    return torch.device("cpu") if name == "cpu" or accelerator is None else accelerator


DEVICE = choose_device()


def cpu_has(feature: str) -> bool:
    """Whether the CPU has these x86 instructions, such as "avx2"."""
    return bool(torch.cpu.get_capabilities().get(feature))


def fast_bfloat16(device: Any) -> bool:
    """Without instructions of its own, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and cpu_has("avx512_bf16")


def mixed_precision(device: Any = DEVICE) -> Any:
    """A context in which matrices are multiplied in bfloat16, where that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_bfloat16(device))


def in_mixed_precision(tensor: Tensor) -> Tensor:
    """Converted once, where `mixed_precision` would do so again for each product."""
    return tensor.bfloat16() if torch.is_autocast_enabled(tensor.device.type) else tensor


def full_precision() -> Any:
    return torch.autocast(DEVICE.type, enabled=False)


def reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must then clear it for the next.

    This keeps them for reuse instead. Calling it again gives back what has gathered since.
    """
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_MAX, 0)
        library.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        library.malloc_trim(0)


def padded(
    rows: Sequence[Any], filler: float = 0, dtype: Any = torch.long, device: Any = DEVICE
) -> Tensor:
    """Lists or arrays of unequal length as one tensor."""
    tensors = [torch.as_tensor(row, dtype=dtype) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=filler).to(device)


def mask_of(rows: Sequence[Any], device: Any = DEVICE) -> Tensor:
    """True where `padded(rows)` holds no filler."""
    lengths = torch.tensor([len(row) for row in rows])
    return (torch.arange(int(lengths.max())) < lengths[:, None]).to(device)
