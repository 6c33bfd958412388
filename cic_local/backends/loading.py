"""Loads a vision model from a folder, at the precision and on the device that the profile asks for."""

from __future__ import annotations

import json
import logging
import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cic_local.backends.hardware import cpu_threads, native_dtype, vision_device
from cic_local.backends.offline import go_offline
from cic_local.backends.protocols import Vision
from cic_local.config import VisionSettings
from cic_local.errors import CicError

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

MODEL_TYPES = {"blip2": "blip-2", "smolvlm": "idefics3"}
_LOCAL = {"local_files_only": True, "trust_remote_code": False}


def load_vision(settings: VisionSettings, folder: Path) -> Vision:
    go_offline()
    saved = _saved_precision(_checked_config(settings, folder))
    if saved and settings.precision not in ("auto", saved):
        raise CicError(f'{folder} is saved in {saved}, not {settings.precision}: set vision.precision to "{saved}"')

    import torch

    from cic_local.backends.decoding import is_out_of_memory, release_memory

    device = vision_device(settings.device)
    precision = saved or _precision(settings, device)
    dtype = _dtype(precision, device)
    torch.set_num_threads(cpu_threads())
    if precision == "8bit" and device.type == "cpu":
        _avoid_slow_int8_kernel()
    try:
        vision = _load(settings.backend, folder, device, dtype, None if saved else _quantization(precision, dtype))
    except CicError:
        raise
    except Exception as error:  # Each library that reads a part of the folder fails with types of its own.
        if not is_out_of_memory(error):
            raise _damaged(folder, error) from error
        release_memory(error)
        raise CicError(
            f"no room on {device} for {settings.model} in {precision}: "
            "close other programs, lower vision.precision or use a smaller profile"
        ) from None
    log.info("Vision: %s, %s (%s) on %s", settings.model, precision, str(dtype).removeprefix("torch."), device)
    return vision


def _checked_config(settings: VisionSettings, folder: Path) -> dict[str, Any]:
    try:
        config = dict(json.loads((folder / "config.json").read_bytes()))
        language = dict(config.get("text_config") or {}).get("model_type", "opt")
    except (OSError, ValueError, TypeError) as error:
        raise _damaged(folder, error) from None
    found, wanted = config.get("model_type"), MODEL_TYPES[settings.backend]
    if found != wanted:
        raise CicError(
            f"{folder} holds a model of type {found!r}, and the {settings.backend} backend takes {wanted!r}: "
            "change vision.model or vision.backend"
        )
    if settings.backend == "blip2" and language not in ("t5", "opt"):
        raise CicError(f"{folder} holds a BLIP-2 built on {language!r}: use a Flan-T5 or an OPT checkpoint")
    # Without its file, transformers makes an empty tokenizer and does not say so.
    for pattern in ("tokenizer.json", "*.safetensors"):
        if not any(folder.glob(pattern)):
            raise _damaged(folder, f"it has no {pattern}")
    return config


def _saved_precision(config: dict[str, Any]) -> str | None:
    quantization = config.get("quantization_config") or {}
    return next((bits for bits in ("8bit", "4bit") if quantization.get(f"load_in_{bits}")), None)


def _precision(settings: VisionSettings, device: torch.device) -> str:
    if settings.precision != "auto":
        return settings.precision
    # bitsandbytes has no int8 kernel for Apple's GPUs.
    if settings.backend == "blip2" and device.type != "mps":
        return "8bit"
    return f"{native_dtype(device).itemsize * 8}bit"


def _dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type of the activations, and of all weights that are not quantised."""
    import torch

    dtype = torch.float32 if precision == "32bit" else native_dtype(device)
    if precision == "16bit" and dtype == torch.float32:
        log.warning('This CPU only emulates 16-bit arithmetic: vision.precision "32bit" is faster, in twice the memory')
        return torch.bfloat16
    return dtype


@cache
def _avoid_slow_int8_kernel() -> None:
    """With AVX-512, bitsandbytes calls torch's int8 product, which without VNNI is a scalar loop: 17 times slower."""
    import torch

    if torch.backends.cpu.get_cpu_capability() == "AVX512" and not torch.cpu.get_capabilities().get("avx512_vnni"):
        import bitsandbytes  # noqa: F401

        with warnings.catch_warnings(action="ignore"):
            torch.library.register_kernel(
                "bitsandbytes::int8_linear_matmul", "cpu", lambda a, b: (a.float() @ b.float().t()).to(torch.int32)
            )


def _quantization(precision: str, dtype: torch.dtype) -> Any:
    from transformers import BitsAndBytesConfig

    if precision == "8bit":
        return BitsAndBytesConfig(load_in_8bit=True)
    if precision == "4bit":
        return BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
    return None


def _load(backend: str, folder: Path, device: torch.device, dtype: torch.dtype, quantization: Any) -> Vision:
    import transformers

    from cic_local.backends.blip2 import Blip2Opt, Blip2T5
    from cic_local.backends.smolvlm import SmolVlm

    family = "Blip2" if backend == "blip2" else "Idefics3"
    # With PIL named, results do not depend on whether torchvision is installed.
    processor = getattr(transformers, f"{family}Processor").from_pretrained(folder, backend="pil", **_LOCAL)
    model, report = getattr(transformers, f"{family}ForConditionalGeneration").from_pretrained(
        folder,
        dtype=dtype,
        device_map={"": str(device)},
        use_safetensors=True,
        output_loading_info=True,
        **({"quantization_config": quantization} if quantization else {}),
        **_LOCAL,
    )
    # transformers would fill the gaps with random numbers.
    if missing := report["missing_keys"]:
        raise _damaged(folder, f"it lacks weights such as {min(missing)}")
    if getattr(model, "is_loaded_in_8bit", False) and not quantization:
        _restore_dtypes(model, dtype)
    if backend == "smolvlm":
        return SmolVlm(model, processor)
    return (Blip2Opt if model.config.use_decoder_only_language_model else Blip2T5)(model, processor)


def _restore_dtypes(model: Any, dtype: torch.dtype) -> None:
    """From an 8-bit checkpoint, transformers leaves each unquantised `weight` in the type that it was saved in."""
    import torch

    # The layers that transformers keeps in float32 when it quantises while loading.
    wide = set(model._keep_in_fp32_modules or ()) if dtype == torch.float16 else set()
    for name, parameter in model.named_parameters():
        if parameter.is_floating_point() and name.endswith(".weight"):
            parameter.data = parameter.data.to(torch.float32 if wide & set(name.split(".")) else dtype)


def _damaged(folder: Path, cause: Exception | str) -> CicError:
    reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
    return CicError(f"{folder} cannot be loaded ({reason}): copy it again, or remove it and run `cic models fetch`")
