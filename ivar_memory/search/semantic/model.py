"""Turning text into a vector, with ONNX Runtime."""

import os
from functools import lru_cache
from typing import Any, TypeAlias

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.search.semantic.choice import REINDEX, Choice, is_intact

Array: TypeAlias = Any  # NumPy is optional, so its types are not there to name.

MAX_TOKENS = 256
MAX_CHARACTERS = 3000


class Model:
    """A sentence encoder. Whatever goes wrong in it is raised as `semantic.model_damaged`."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        if not is_intact(choice):
            raise self._damaged("its files have changed or gone")
        # Unless told so before it is imported, the runtime reports its use over the network.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            onnxruntime.disable_telemetry_events()
            tokenizer = Tokenizer.from_file(choice.tokenizer)
            # The file has limits of its own, often to cut and pad at 128 tokens.
            tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), None
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(
                choice.weights, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base class for its errors.
            raise self._damaged(str(error)) from error
        self.width = len(self.embed("text"))

    def embed(self, text: str) -> Array:
        """The mean of the vectors of the text's first tokens, at length one."""
        import numpy

        try:
            ids = numpy.array([self._tokenizer.encode(text[:MAX_CHARACTERS]).ids], "int64")
            known = {
                "input_ids": ids,
                "attention_mask": numpy.ones_like(ids),
                "token_type_ids": numpy.zeros_like(ids),
            }
            inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
            output = self._session.run(None, inputs)[0]
            vector = numpy.nan_to_num(output.reshape(-1, output.shape[-1]).mean(axis=0))
        except Exception as error:
            raise self._damaged(str(error)) from error
        return (vector / (numpy.linalg.norm(vector) or 1)).astype("float32")

    def _damaged(self, cause: str) -> EnvironmentFailure:
        source = self.choice.source
        return EnvironmentFailure(
            "semantic.model_damaged",
            f"the model {source} cannot be used: {' '.join(cause.split())[:200]}",
            "Copy the model there again, or name another with `ivar-memory reindex --model`."
            if os.path.isabs(source)
            else REINDEX,
        )


@lru_cache(maxsize=1)
def load(choice: Choice) -> Model:
    """The model, which stays warm in a long-lived process."""
    return Model(choice)
