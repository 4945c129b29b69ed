"""Continues a text with a small language model. Usage: generate_text.py [PROMPT [CHECKPOINT]]

It needs torch and transformers. The checkpoint is a name on Hugging Face, or a folder.
"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

prompt = sys.argv[1] if len(sys.argv) > 1 else "The loom in the attic"
checkpoint = sys.argv[2] if len(sys.argv) > 2 else "distilbert/distilgpt2"

tokenizer = AutoTokenizer.from_pretrained(checkpoint)
model = AutoModelForCausalLM.from_pretrained(checkpoint)
# The cache of keys grows with each token, so its length must not be a constant of the graph.
model.forward = torch.compile(model.forward, backend="weft", dynamic=True)

tokens = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=40, no_repeat_ngram_size=2)
print(tokenizer.decode(tokens[0], skip_special_tokens=True))
