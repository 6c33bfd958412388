"""A GGUF language model, through llama-cpp-python."""

from __future__ import annotations

import weakref
from pathlib import Path
from typing import Any

from llama_cpp import Llama, LlamaGrammar
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from cic_local.errors import CicError

CONTEXT = 2048


class GgufLlm:
    """llama.cpp keeps the previous prompt's keys and values, so a run of prompts with one start pays for it once."""

    def __init__(self, path: Path, *, threads: int, gpu_layers: int = 0) -> None:
        try:
            self._model = Llama(
                str(path),
                n_ctx=CONTEXT,
                n_gpu_layers=gpu_layers,
                n_threads=threads,
                n_threads_batch=threads,
                verbose=False,
            )
        except ValueError:
            raise CicError(f"{path} is not a GGUF model that llama.cpp can load: fetch or copy it again") from None
        # Left to its own __del__ at exit, the model finds its library already unloaded and prints a traceback.
        weakref.finalize(self, self._model.close)

    def chat(self, message: str, *, max_tokens: int, temperature: float = 0.0, seed: int = 0) -> str:
        prompt = message + "\n"
        if template := self._model.metadata.get("tokenizer.chat_template"):
            # Rendered here because create_chat_completion cannot switch a model's thinking off.
            formatter = Jinja2ChatFormatter(
                template, self._token_text(self._model.token_eos()), self._token_text(self._model.token_bos())
            )
            prompt = formatter(messages=[{"role": "user", "content": message}], enable_thinking=False).prompt
        tokens = self._model.tokenize(prompt.encode(), add_bos=not template, special=True)
        # Without a seed of its own, a call's result would depend on the calls before it.
        return self._run(tokens, max_tokens=max_tokens, temperature=temperature, seed=seed)["text"].strip()

    def complete(self, prompt: str, *, max_tokens: int, grammar: str | None = None) -> str:
        reply = self._run(
            self._model.tokenize(prompt.encode()),
            max_tokens=max_tokens,
            temperature=0.0,
            stop=["\n"],
            grammar=LlamaGrammar.from_string(grammar, verbose=False) if grammar else None,
        )
        return reply["text"].strip() if reply["finish_reason"] == "stop" else ""

    def _run(self, tokens: list[int], **options: Any) -> Any:
        completion: Any = self._model.create_completion(tokens, **options)
        return completion["choices"][0]

    def _token_text(self, token: int) -> str:
        return self._model.detokenize([token], special=True).decode(errors="replace") if token >= 0 else ""
