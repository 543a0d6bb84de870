"""The encoder of Whisper-tiny (Radford et al., 2022) in NumPy, on a short window in place of its 30 s."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipvox.frontend.sliding import Floats
from lipvox.frontend.spectrum import HOP
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.pretrained import whisper_weights
from lipvox_hw.errors import LipvoxError

FRAMES_A_POSITION, WIDTH, LAYERS = 2, 384, 4
_WINDOW, _BANDS, _HEADS = 400, 80, 6
_PEAK = 0.3


def layer_outputs(samples: Samples) -> list[Floats]:
    """Each layer's [positions, WIDTH], normalised. The result does not depend on the sound's level."""
    weights = load_weights()

    def dense(name: str, inputs: Floats) -> Floats:
        outputs = inputs @ weights[f"{name}.weight"]
        outputs += weights.get(f"{name}.bias", 0)
        return outputs

    def normed(name: str, inputs: Floats) -> Floats:
        return inputs * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    state = _log_mel(samples)
    for name, stride in ("conv1", 1), ("conv2", FRAMES_A_POSITION):
        neighbours = sliding_window_view(np.pad(state, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        state = _gelu(dense(name, neighbours.reshape(len(neighbours), -1)))
    state += weights["embed_positions.weight"][: len(state)]
    outputs = [_standardised(state)]
    for layer in (f"layers.{number}" for number in range(LAYERS)):
        inputs = normed(f"{layer}.self_attn_layer_norm", outputs[-1])
        query, key, value = (
            dense(f"{layer}.self_attn.{kind}_proj", inputs).reshape(len(state), _HEADS, -1).swapaxes(0, 1)
            for kind in "qkv"
        )
        scores = query @ key.swapaxes(1, 2) * np.float32((WIDTH // _HEADS) ** -0.5)
        shares = np.exp(np.maximum(scores - scores.max(axis=2, keepdims=True), -30))  # denormals are slow
        mixed = shares @ value / shares.sum(axis=2, keepdims=True)
        state += dense(f"{layer}.self_attn.out_proj", mixed.swapaxes(0, 1).reshape(len(state), WIDTH))
        hidden = dense(f"{layer}.fc1", normed(f"{layer}.final_layer_norm", _standardised(state)))
        state += dense(f"{layer}.fc2", _gelu(hidden))
        outputs.append(_standardised(state))
    return outputs[1:]


def load_weights() -> dict[str, Floats]:
    return _weights(whisper_weights())


@cache
def _weights(path: Path) -> dict[str, Floats]:
    """The encoder's. Matrices are [inputs, outputs]."""
    from safetensors import SafetensorError, safe_open

    prefix, weights = "model.encoder.", {}
    try:
        with safe_open(path, "np") as file:
            for name in filter(lambda name: name.startswith(prefix), file.keys()):
                tensor = file.get_tensor(name)
                is_matrix = tensor.ndim > 1 and "embed" not in name
                weights[name.removeprefix(prefix)] = (
                    tensor.reshape(len(tensor), -1).T.copy() if is_matrix else tensor
                )
    except SafetensorError, OSError:
        raise LipvoxError(f"{path}: is damaged; run `lipvox download`") from None
    return weights


def _log_mel(samples: Samples) -> Floats:
    centred = samples - samples.mean()
    padded = np.pad(centred * (_PEAK / (np.abs(centred).max() + 1e-9)), _WINDOW // 2, "reflect")
    taper, triangles = _filters()
    spectra = np.fft.rfft(sliding_window_view(padded, _WINDOW)[:-1:HOP] * taper)
    levels = np.log10((spectra.real**2 + spectra.imag**2) @ triangles + np.float32(1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


@cache
def _filters() -> tuple[Floats, Floats]:
    """A Hann window, and triangles of unit area on Slaney's mel scale: linear to 1 kHz, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    triangles = [np.interp(hz, three, [0, 2 / np.ptp(three), 0]) for three in sliding_window_view(edges, 3)]
    return np.hanning(_WINDOW + 1)[:-1].astype(np.float32), np.stack(triangles, axis=1).astype(np.float32)


def _standardised(state: Floats) -> Floats:
    centred = state - state.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred)[:, None] / WIDTH + np.float32(1e-5))
    return centred


def _gelu(values: Floats) -> Floats:
    """In the form with tanh, in place where it can be: this is a tenth of the encoder's time."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate
