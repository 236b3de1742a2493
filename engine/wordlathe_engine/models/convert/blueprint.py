"""A model's structure: which tensor of the checkpoint plays which part. It holds no weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# CTranslate2's attributes, under its own names.
type Settings = Mapping[str, bool | int | float | tuple[float, ...]]


@dataclass(frozen=True)
class Tensor:
    name: str
    """Without the wrappers that checkpoints differ in, such as `model.` and `transformer.`."""
    shape: tuple[int, ...]
    """As stored."""
    fallbacks: tuple[str, ...] = ()
    """Tensors tied to this one. A checkpoint may keep any one of them."""
    transposed: bool = False
    rows: tuple[int, int] | None = None
    """The part to take, after transposing."""
    zero_if_absent: bool = False


@dataclass(frozen=True)
class Linear:
    weight: Tensor
    bias: Tensor | None = None


@dataclass(frozen=True)
class Norm:
    """LayerNorm when it has a bias, RMSNorm otherwise."""

    gain: Tensor
    bias: Tensor | None = None
    gain_offset: float = 0


@dataclass(frozen=True)
class Sinusoids:
    """Fixed positions: row p is sin and cos of (first + p) × 10000^(-i / span)."""

    count: int
    first: int
    span: float


@dataclass(frozen=True)
class Attention:
    norm: Norm
    query: Linear
    key: Linear
    value: Linear
    output: Linear
    settings: Settings = field(default_factory=dict)
    query_norm: Norm | None = None
    key_norm: Norm | None = None
    output_norm: Norm | None = None
    position_bias: Tensor | None = None


@dataclass(frozen=True)
class FeedForward:
    """output(activation(activated(x)) × linear(x)), where `linear` is optional."""

    norm: Norm
    activated: Linear
    output: Linear
    linear: Linear | None = None
    output_norm: Norm | None = None


@dataclass(frozen=True)
class Layer:
    attention: Attention
    feed_forward: FeedForward
    cross_attention: Attention | None = None


@dataclass(frozen=True)
class Stack:
    """An encoder or a decoder."""

    embeddings: Tensor
    layers: list[Layer]
    heads: int
    head_size: int
    activation: int
    final_norm: Norm | None
    """None when each norm follows its block instead of preceding it."""
    embedding_scale: float = 1.0
    embedding_norm: Norm | None = None
    positions: Tensor | Sinusoids | None = None
    settings: Settings = field(default_factory=dict)


@dataclass(frozen=True)
class Blueprint:
    family: str
    decoder: Stack
    head: Linear
    epsilon: float
    context_length: int | None
    encoder: Stack | None = None
    float16_safe: bool = True
    banned_token: int | None = None
    """A token that the model must never write."""
    spare_tensors: tuple[str, ...] = ()
    """Patterns for tensors that a checkpoint may hold and text generation does not use."""

    @property
    def rotatable(self) -> bool:
        """Whether nothing but sums touches the residual stream, so that its basis is free to choose."""
        return all(
            stack.final_norm and not stack.embedding_norm and not stack.layers[0].attention.output_norm
            for stack in (self.encoder, self.decoder)
            if stack
        )


def linear(name: str, inputs: int, outputs: int, bias: bool = False) -> Linear:
    return Linear(
        Tensor(f"{name}.weight", (outputs, inputs)), Tensor(f"{name}.bias", (outputs,)) if bias else None
    )


def rms_norm(name: str, width: int, gain_offset: float = 0) -> Norm:
    return Norm(Tensor(f"{name}.weight", (width,)), gain_offset=gain_offset)


def layer_norm(name: str, width: int) -> Norm:
    return Norm(Tensor(f"{name}.weight", (width,)), Tensor(f"{name}.bias", (width,)))


def token_table(name: str, shape: tuple[int, int], tied_to: tuple[str, ...]) -> Tensor:
    return Tensor(f"{name}.weight", shape, tuple(f"{other}.weight" for other in tied_to))
