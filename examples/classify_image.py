"""Names what an image shows. Usage: classify_image.py IMAGE [CHECKPOINT]

It needs torch, torchvision and transformers. The checkpoint is a name on Hugging Face, or a folder.
"""

import sys

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForImageClassification

if len(sys.argv) < 2:
    sys.exit(__doc__)
checkpoint = sys.argv[2] if len(sys.argv) > 2 else "microsoft/resnet-50"

inputs = AutoImageProcessor.from_pretrained(checkpoint)(Image.open(sys.argv[1]).convert("RGB"), return_tensors="pt")
model = AutoModelForImageClassification.from_pretrained(checkpoint)

with torch.no_grad():
    logits = torch.compile(model, backend="weft")(**inputs).logits[0]
for probability, label in zip(*logits.softmax(-1).topk(3), strict=True):
    print(f"{probability:6.1%}  {model.config.id2label[int(label)]}")
