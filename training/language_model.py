"""Play a small instruction-tuned model through `transformers`, on a CPU.

From the top of the repository, after `pip install transformers`:

    lostcities eval training.language_model:load --against greedy --rules small --deals 5
"""

import torch
from transformers import pipeline

import lostcities_env as lc


def load(model="HuggingFaceTB/SmolLM2-135M-Instruct", max_new_tokens=14, log=None):
    generate = pipeline("text-generation", model, device="cpu", dtype=torch.float32)

    def complete(prompt):
        # Left to itself, so small a model repeats the prompt. So its reply is begun for it.
        chat = [
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": "I choose to"},
        ]
        (output,) = generate(chat, max_new_tokens=max_new_tokens, do_sample=False)
        return output["generated_text"][-1]["content"]

    # The name holds all that changes a reply, so that a log is never mixed.
    return lc.TextAgent(complete, log=log, name=f"{model}, {max_new_tokens} tokens")
