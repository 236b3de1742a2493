"""Walking a blueprint and writing it under CTranslate2's names, one block in memory at a time."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import BinaryIO

import numpy as np

from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.blueprint import (
    Attention,
    Blueprint,
    FeedForward,
    Layer,
    Linear,
    Norm,
    Sinusoids,
    Stack,
    Tensor,
)
from wordlathe_engine.models.convert.checkpoint import Array, Checkpoint
from wordlathe_engine.models.convert.conditioning import RotatedStream, Unchanged, WithinBlocks
from wordlathe_engine.models.convert.config import RELU
from wordlathe_engine.models.convert.model_file import DECODER_SPEC, ENCODER_DECODER_SPEC, ModelFile
from wordlathe_engine.models.convert.probe import Probe, probe_tokens
from wordlathe_engine.progress import Progress, Report

# Far below any real logit, and still finite in float16.
BANNED_LOGIT = -1e4


def tensors_in(part: object) -> Iterator[Tensor]:
    if isinstance(part, Tensor):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from tensors_in(item)
    elif is_dataclass(part):
        yield from tensors_in([getattr(part, field.name) for field in fields(part)])


def conditioning_for(blueprint: Blueprint, checkpoint: Checkpoint) -> Unchanged:
    decoder = blueprint.decoder
    if not (decoder.final_norm and blueprint.rotatable):
        return WithinBlocks()
    table = decoder.embeddings
    conditioning = RotatedStream(table.shape[1], centred=decoder.final_norm.bias is not None)
    if not blueprint.encoder:
        tokens = probe_tokens(table.shape[0])[: blueprint.context_length]
        rows = np.vstack([checkpoint.read(replace(table, rows=(i, i + 1))) for i in tokens], dtype=np.float32)
        if isinstance(decoder.positions, Tensor):
            rows += checkpoint.read(replace(decoder.positions, rows=(0, len(rows)))).astype(np.float32)
        conditioning.probe = Probe(conditioning.embeddings(rows), blueprint.epsilon)
    return conditioning


class Exporter:
    def __init__(
        self,
        blueprint: Blueprint,
        checkpoint: Checkpoint,
        stream: BinaryIO,
        int8: bool,
        conditioning: Unchanged,
    ) -> None:
        self._blueprint = blueprint
        self._checkpoint = checkpoint
        self._file = ModelFile(stream, ENCODER_DECODER_SPEC if blueprint.encoder else DECODER_SPEC, int8)
        self._conditioning = conditioning
        self._as_stored = not int8 and type(conditioning) is Unchanged
        self._tables: dict[str, Tensor] = {}

    def run(self, report: Report) -> None:
        encoder, decoder = self._blueprint.encoder, self._blueprint.decoder
        stacks = {"encoder": encoder, "decoder": decoder} if encoder else {"decoder": decoder}
        total = sum(len(stack.layers) + 1 for stack in stacks.values()) + 1
        steps = (Progress("Converting", done, total) for done in range(total + 1))
        report(next(steps))
        for side, stack in stacks.items():
            self._stack(side, stack)
            report(next(steps))
            for index, layer in enumerate(stack.layers):
                self._layer(f"{side}/layer_{index}", layer, stack)
                report(next(steps))
        self._head()
        self._file.finish()
        report(next(steps))

    def _stack(self, side: str, stack: Stack) -> None:
        settings = {
            "num_heads": stack.heads,
            "activation": stack.activation,
            "pre_norm": stack.final_norm is not None,
            "scale_embeddings": stack.embedding_scale,
            # Attention is reported as the mean of all the last layer's heads, not as its first head.
            **({"alignment_heads": 0} if side == "decoder" else {}),
        }
        self._file.add_settings(side, {**settings, **stack.settings})
        scope = f"{side}/embeddings"
        if not self._aliased(scope, stack.embeddings):
            blocks = (Affine(self._conditioning.embeddings(rows)) for rows in self._blocks(stack.embeddings))
            self._file.add_weight(scope, stack.embeddings.shape, blocks)
            self._tables[scope] = stack.embeddings
        if stack.positions:
            if isinstance(stack.positions, Sinusoids):
                positions = _sinusoids(stack.positions, stack.embeddings.shape[1])
            else:
                positions = self._floats(stack.positions)
            self._file.add(f"{side}/position_encodings/encodings", self._conditioning.embeddings(positions))
        self._plain_norm(f"{side}/layernorm_embedding", stack.embedding_norm)
        if stack.final_norm:
            self._stream_norm(f"{side}/layer_norm", stack.final_norm)

    def _layer(self, scope: str, layer: Layer, stack: Stack) -> None:
        own, feed_forward = layer.attention, layer.feed_forward
        if own.output_norm:
            norm_names = ("input_layer_norm", "pre_feedforward_layer_norm")
            self._plain_norm(f"{scope}/post_attention_layer_norm", own.output_norm)
            self._plain_norm(f"{scope}/post_feedforward_layer_norm", feed_forward.output_norm)
        else:
            norm_names = ("self_attention/layer_norm", "ffn/layer_norm")
        norm = self._stream_norm(f"{scope}/{norm_names[0]}", own.norm)
        query, key, value, output = self._attention(f"{scope}/self_attention", own, stack, norm, norm)
        self._linears(f"{scope}/self_attention", linear_0=[query, key, value], linear_1=[output])
        if probe := self._conditioning.probe:
            head_norms = [self._norm(norm) for norm in (own.query_norm, own.key_norm) if norm]
            probe.attend([query, key, value, output], head_norms, own.settings, stack.head_size)
        if cross := layer.cross_attention:
            encoder = self._blueprint.encoder
            memory_norm = self._norm(encoder.final_norm) if encoder and encoder.final_norm else None
            norm = self._stream_norm(f"{scope}/attention/layer_norm", cross.norm)
            query, key, value, output = self._attention(f"{scope}/attention", cross, stack, norm, memory_norm)
            self._linears(f"{scope}/attention", linear_0=[query], linear_1=[key, value], linear_2=[output])
        norm = self._stream_norm(f"{scope}/{norm_names[1]}", feed_forward.norm)
        self._feed_forward(f"{scope}/ffn", feed_forward, stack, norm)

    def _attention(
        self, scope: str, attention: Attention, stack: Stack, norm: Affine, memory_norm: Affine | None
    ) -> tuple[Affine, Affine, Affine, Affine]:
        self._file.add_settings(scope, {"head_dim": stack.head_size, **attention.settings})
        self._plain_norm(f"{scope}/q_norm", attention.query_norm)
        self._plain_norm(f"{scope}/k_norm", attention.key_norm)
        if attention.position_bias:
            self._file.add(f"{scope}/relative_attention_bias", self._floats(attention.position_bias))
        value, output = self._conditioning.heads(
            self._reader(attention.value, memory_norm), self._writer(attention.output), stack.head_size
        )
        return self._reader(attention.query, norm), self._reader(attention.key, memory_norm), value, output

    def _feed_forward(self, scope: str, block: FeedForward, stack: Stack, norm: Affine) -> None:
        activated, output = self._reader(block.activated, norm), self._writer(block.output)
        if block.linear:
            linear, output = self._conditioning.channels(activated, self._reader(block.linear, norm), output)
            self._linears(scope, linear_0_noact=[linear])
        elif probe := self._conditioning.probe:
            probe.feed_forward(None, activated, output)
        elif stack.activation == RELU:  # The one activation that a positive scale passes through.
            activated, output = self._conditioning.channels(None, activated, output)
        self._linears(scope, linear_0=[activated], linear_1=[output])

    def _head(self) -> None:
        scope, head = "decoder/projection", self._blueprint.head
        bias = self._floats(head.bias).ravel() if head.bias else np.zeros(head.weight.shape[0], np.float32)
        final_norm = self._blueprint.decoder.final_norm
        norm = self._norm(final_norm) if final_norm else None

        def blocks() -> Iterator[Affine]:
            start = 0
            for rows in self._blocks(head.weight):
                block = self._conditioning.reader(Affine(rows), norm)
                if block.bias is not None:
                    bias[start : start + len(rows)] += block.bias
                start += len(rows)
                yield block

        if not (self._conditioning.keeps_tied_head and self._aliased(scope, head.weight)):
            self._file.add_weight(scope, head.weight.shape, blocks())
        if self._blueprint.banned_token is not None:
            bias[self._blueprint.banned_token] = BANNED_LOGIT
        if bias.any():
            self._file.add(f"{scope}/bias", bias)

    def _aliased(self, scope: str, table: Tensor) -> bool:
        for original, written in self._tables.items():
            if self._checkpoint.same(table, written):
                self._file.alias_weight(scope, original)
                return True
        return False

    def _linears(self, scope: str, **fused: list[Affine]) -> None:
        for name, parts in fused.items():
            if len({part.weight.dtype for part in parts}) > 1:
                parts = [replace(part, weight=part.weight.astype(np.float32)) for part in parts]
            shape = (sum(len(part.weight) for part in parts), parts[0].weight.shape[1])
            self._file.add_weight(f"{scope}/{name}", shape, parts)
            if biases := [part.bias for part in parts if part.bias is not None]:
                self._file.add(f"{scope}/{name}/bias", np.concatenate(biases))

    def _stream_norm(self, scope: str, norm: Norm) -> Affine:
        """Write a norm of the residual stream, and return it as it was, for the layers that read it."""
        original = self._norm(norm)
        self._write_norm(scope, self._conditioning.norm(original))
        return original

    def _plain_norm(self, scope: str, norm: Norm | None) -> None:
        if norm:
            self._write_norm(scope, self._norm(norm))

    def _write_norm(self, scope: str, norm: Affine) -> None:
        self._file.add(f"{scope}/gamma", norm.weight)
        if norm.bias is not None:
            self._file.add(f"{scope}/beta", norm.bias)

    def _norm(self, norm: Norm) -> Affine:
        return Affine(
            self._floats(norm.gain) + norm.gain_offset, self._floats(norm.bias) if norm.bias else None
        )

    def _reader(self, linear: Linear, norm: Affine | None) -> Affine:
        return self._conditioning.reader(self._linear(linear), norm)

    def _writer(self, linear: Linear) -> Affine:
        return self._conditioning.writer(self._linear(linear))

    def _linear(self, linear: Linear) -> Affine:
        weight = self._checkpoint.read(linear.weight) if self._as_stored else self._floats(linear.weight)
        return Affine(weight, self._floats(linear.bias) if linear.bias else None)

    def _blocks(self, table: Tensor) -> Iterator[Array]:
        for rows in self._checkpoint.blocks(table):
            yield rows if self._as_stored else rows.astype(np.float32, copy=False)

    def _floats(self, tensor: Tensor) -> Array:
        return np.ascontiguousarray(self._checkpoint.read(tensor), np.float32)


def _sinusoids(positions: Sinusoids, width: int) -> Array:
    frequencies = 10_000.0 ** (-np.arange(width // 2) / positions.span)
    angles = np.outer(np.arange(positions.count) + positions.first, frequencies)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
