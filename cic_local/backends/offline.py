"""Keeps the model libraries off the network and off stderr."""

import logging
import os
import sys
import warnings


def go_offline() -> None:
    """Call before importing a model library: on some CPUs, importing bitsandbytes asks the Hub for a kernel.

    It holds for the rest of the process and for its children.
    """
    os.environ.update(
        HF_HUB_OFFLINE="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_PROGRESS_BARS="1",
        HF_HUB_VERBOSITY="error",
        TRANSFORMERS_VERBOSITY="error",
    )
    # These libraries read the environment once, and the host program may have imported them already.
    if hub := sys.modules.get("huggingface_hub.constants"):
        vars(hub).update(HF_HUB_OFFLINE=True, HF_HUB_DISABLE_TELEMETRY=True, HF_HUB_DISABLE_PROGRESS_BARS=True)
    if transformers_logging := sys.modules.get("transformers.utils.logging"):
        transformers_logging.disable_progress_bar()
    for library in ("accelerate", "bitsandbytes", "huggingface_hub", "kernels", "llama-cpp-python", "transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(accelerate|bitsandbytes|huggingface_hub|torch|transformers)(\.|$)")
