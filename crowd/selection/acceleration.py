"""Making a loaded classifier faster without changing its decisions."""

import copy
from typing import Any

from crowd.selection.pretrained import fast_bfloat16
from wnc.errors import WncError, needs_extra

with needs_extra("crowd"):
    import torch

_READ_FIRST_TOKEN_ONLY = ("bert", "roberta", "xlm-roberta")


def choose_precision(name: str, device: Any) -> str:
    fast_int8 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_vnni")
    if name == "int8" and not fast_int8:
        raise WncError("int8 needs a CPU with AVX-512 VNNI: use --precision auto")
    if name != "auto":
        return name
    return "bfloat16" if fast_bfloat16(device) else "int8" if fast_int8 else "float32"


def skip_unread_tokens(model: Any) -> None:
    """The head reads the first token, so the last layer can drop the others after attention."""
    if model.config.model_type in _READ_FIRST_TOKEN_ONLY:
        model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(states[:, :1] for states in inputs)
        )


def with_int8_layers(model: Any) -> Any:
    """A copy of a float32 model. What stays in float32 is shared with it."""
    quantized = copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})
    for parent in list(quantized.base_model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is torch.nn.Linear and layer.bias is not None:
                setattr(parent, name, _Int8Linear(layer))
    return quantized


class _Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Scales each token by itself. torch's own dynamic quantization has one scale for a batch,
    which a few very large activations ruin."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.rows, scales = _quantize(layer.weight.detach())
        self.scales = scales.T
        self.bias = layer.bias

    def forward(self, states: Any) -> Any:
        tokens, scales = _quantize(states.flatten(0, -2))
        products = torch._int_mm(tokens, self.rows.T) * self.scales
        return torch.addcmul(self.bias, products, scales).unflatten(0, states.shape[:-1])


def _quantize(rows: Any) -> tuple[Any, Any]:
    scales = rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales
