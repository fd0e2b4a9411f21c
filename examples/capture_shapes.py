"""Capture the ops and shapes of ResNet-50 and BERT-base, in training and in inference, as four suite files.

    pip install torch transformers
    python examples/capture_shapes.py
    opwatch check --suite resnet50-training.toml --backend torch

Shapes do not depend on weights, so these are random and nothing is downloaded.
"""

import torch
from transformers import BertConfig, BertForSequenceClassification, ResNetConfig, ResNetForImageClassification

from opwatch import capture

BATCH = 2
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def capture_model(name, model, inputs):
    model, inputs = model.to(DEVICE), inputs.to(DEVICE)
    labels = torch.randint(model.config.num_labels, (BATCH,), device=DEVICE)

    model.train()
    with capture(f"{name}-training.toml"):
        model(inputs, labels=labels).loss.backward()

    model.eval()
    with capture(f"{name}-inference.toml"), torch.inference_mode():
        model(inputs)


if __name__ == "__main__":
    torch.manual_seed(0)
    resnet = ResNetForImageClassification(ResNetConfig(num_labels=1000))
    capture_model("resnet50", resnet, torch.randn(BATCH, 3, 224, 224))
    bert = BertForSequenceClassification(BertConfig())
    capture_model("bert", bert, torch.randint(bert.config.vocab_size, (BATCH, 128)))
