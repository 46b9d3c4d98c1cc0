"""WAV files and the spectral features that speech models read."""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterator

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, require, require_rank, scalar
from opwright_kernels.support.shapes import Size, with_rank

_CHUNK = struct.Struct("<4sI")
# Encoding, channels, frames a second, bytes a second, bytes a frame, bits a sample.
_FORMAT = struct.Struct("<HHIIHH")
_PCM = 1
_FULL_SCALE = np.float32(2**15)
_QUIETEST = 1e-12  # Keeps the logarithm of silence finite.


@ow.kernel("DecodeWav")
def decode_wav(
    contents: Array, *, desired_channels: int, desired_samples: int
) -> tuple[Array, np.int32]:
    (length, width), _ = decode_wav_shape(
        contents, desired_channels=desired_channels, desired_samples=desired_samples
    )
    samples, rate = _read_wav(contents.item())
    length = len(samples) if length is None else length
    channels = np.arange(samples.shape[1] if width is None else width).clip(0, samples.shape[1] - 1)
    audio = np.zeros((length, channels.size), np.float32)
    audio[: len(samples)] = samples[:length, channels] / _FULL_SCALE
    return audio, np.int32(rate)


@ow.shape_function("DecodeWav")
def decode_wav_shape(
    contents: Shaped, *, desired_channels: int, desired_samples: int
) -> tuple[tuple[Size, Size], Shape]:
    require_rank(contents, "contents", 0)
    require(desired_channels >= -1, f"desired_channels is {desired_channels}, which is below -1")
    require(desired_samples >= -1, f"desired_samples is {desired_samples}, which is below -1")
    length, width = (None if size == -1 else size for size in (desired_samples, desired_channels))
    return (length, width), ()


def _read_wav(data: bytes) -> tuple[Array, int]:
    require(data[:4] == b"RIFF" and data[8:12] == b"WAVE", "contents is not a WAV file")
    chunks = dict(_chunks(memoryview(data)[12:]))
    require(len(chunks.get(b"fmt ", b"")) >= _FORMAT.size, "the WAV file has no format chunk")
    require(b"data" in chunks, "the WAV file has no data chunk, or is cut off within it")
    encoding, channels, rate, byte_rate, frame_size, bits = _FORMAT.unpack_from(chunks[b"fmt "])
    require(
        (encoding, bits) == (_PCM, 16),
        f"the WAV file has encoding {encoding} with {bits} bits; convert it to 16-bit PCM",
    )
    require(
        channels and (frame_size, byte_rate) == (2 * channels, 2 * channels * rate),
        f"the WAV file's {frame_size} bytes a frame and {byte_rate} a second do not fit its "
        f"{channels} channels at {rate} Hz",
    )
    count = len(chunks[b"data"]) // frame_size * channels
    return np.frombuffer(chunks[b"data"], "<i2", count).reshape(-1, channels), rate


def _chunks(rest: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(rest) >= _CHUNK.size:
        name, size = _CHUNK.unpack_from(rest)
        end = _CHUNK.size + size
        if end <= len(rest):
            yield name, rest[_CHUNK.size : end]
        rest = rest[end + size % 2 :]


@ow.kernel("EncodeWav")
def encode_wav(audio: Array, sample_rate: Array) -> bytes:
    require_rank(audio, "audio", 2)
    rate, channels = scalar(sample_rate, "sample_rate"), audio.shape[1]
    require(rate > 0, f"sample_rate must be positive, but is {rate}")
    require(0 < channels < 2**15, f"audio must have 1 to 32767 channels, but has {channels}")
    require(2 * channels * rate < 2**32 > 2 * audio.size + 44, "audio is too large for a WAV file")
    scaled = audio.astype(np.float64) * _FULL_SCALE
    rounded = np.trunc(scaled + np.copysign(0.5, scaled))  # Halves go away from zero.
    samples = rounded.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype("<i2").tobytes()
    header = _FORMAT.pack(_PCM, channels, rate, 2 * channels * rate, 2 * channels, 16)
    return _chunk(b"RIFF", b"WAVE" + _chunk(b"fmt ", header) + _chunk(b"data", samples))


def _chunk(name: bytes, body: bytes) -> bytes:
    return _CHUNK.pack(name, len(body)) + body


@ow.shape_function("EncodeWav")
def encode_wav_shape(audio: Output, sample_rate: Output) -> Shape:
    require_rank(audio, "audio", 2)
    require_rank(sample_rate, "sample_rate", 0)
    return ()


@ow.kernel("AudioSpectrogram")
def spectrogram(audio: Array, *, window_size: int, stride: int, magnitude_squared: bool) -> Array:
    channels, frames, bins = spectrogram_shape(audio, window_size=window_size, stride=stride)
    if not channels or not frames:
        return np.zeros((channels or 0, frames or 0, bins), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(audio.T, window_size, axis=1)[:, ::stride]
    spectra = np.fft.rfft(windows * np.hanning(window_size + 1)[:-1], 2 * (bins - 1))
    power: Array = (spectra.real**2 + spectra.imag**2).astype(np.float32)
    return power if magnitude_squared else np.sqrt(power)


@ow.shape_function("AudioSpectrogram")
def spectrogram_shape(audio: Shaped, *, window_size: int, stride: int) -> tuple[Size, Size, int]:
    samples, channels = with_rank(audio, "input", 2)
    require(window_size >= 2, f"window_size must be at least 2, but is {window_size}")
    require(stride >= 1, f"stride must be at least 1, but is {stride}")
    frames = None if samples is None else max(0, (samples - window_size) // stride + 1)
    return channels, frames, (1 << (window_size - 1).bit_length()) // 2 + 1


@ow.kernel("Mfcc")
def mfcc(
    power: Array,
    sample_rate: Array,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Array:
    mfcc_shape(power, sample_rate, dct_coefficient_count=dct_coefficient_count)
    low, high, count = lower_frequency_limit, upper_frequency_limit, filterbank_channel_count
    bins, rate = power.shape[2], sample_rate.item()
    require(bins >= 2, f"spectrogram must have 2 or more bins, but has {bins}")
    require(rate > 0, f"sample_rate must be positive, but is {rate}")
    require(0 <= low < high, f"the frequency limits must ascend from 0, but are {low} and {high}")
    require(
        dct_coefficient_count <= count,
        f"dct_coefficient_count is {dct_coefficient_count}, which exceeds the {count} channels",
    )
    bin_width = rate / 2 / (bins - 1)
    first, last = int(low / bin_width + 1.5), int(high / bin_width)
    if last >= bins:
        return np.zeros((*power.shape[:2], dct_coefficient_count), np.float32)
    triangles = _triangles(first, last, bin_width, low, high, count)
    bands = np.sqrt(power[..., first : last + 1], dtype=np.float64) @ triangles
    angles = np.outer(np.arange(count) + 0.5, np.arange(dct_coefficient_count)) * (np.pi / count)
    result: Array = np.log(np.maximum(bands, _QUIETEST)) @ (np.sqrt(2 / count) * np.cos(angles))
    return result.astype(np.float32)


@functools.lru_cache(8)
def _triangles(
    first: int, last: int, bin_width: float, low: float, high: float, count: int
) -> Array:
    """Returns the weight of each bin in each band.

    Mels are left unscaled, as only their ratios count.
    """
    bottom, top = np.log1p(np.array([low, high]) / 700)
    mels = np.log1p(np.arange(first, last + 1) * bin_width / 700)
    positions = (mels - bottom) / (top - bottom) * (count + 1)
    weights: Array = np.maximum(0, 1 - abs(positions[:, None] - np.arange(1, count + 1)))
    return weights


@ow.shape_function("Mfcc")
def mfcc_shape(power: Shaped, sample_rate: Shaped, *, dct_coefficient_count: int) -> Shape:
    require_rank(sample_rate, "sample_rate", 0)
    require(dct_coefficient_count > 0, "dct_coefficient_count must be positive")
    return (*with_rank(power, "spectrogram", 3)[:2], dct_coefficient_count)
