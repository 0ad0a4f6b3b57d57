"""A training loop that never waits for its device: train.py STEPS [profile]"""
import sys

import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
width = 8192 if device == "cuda" else 256
model = torch.nn.Sequential(*(torch.nn.Linear(width, width) for _ in range(2))).to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
batch = torch.randn(width // 2, width, device=device)


def train(steps):
    for step in range(steps):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    return model[0].weight.sum().item()


train(int(sys.argv[1]))
if sys.argv[2:]:
    with torch.profiler.profile() as profile:
        train(3)
    assert any(event.device_type.name == device.upper() for event in profile.events()), "the profiler saw nothing"
