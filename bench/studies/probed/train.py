"""Trains a small convolutional network on random images: train.py BATCH LAYOUT OPTIMISER EPOCHS."""

import sys

import torch
from torch import nn


def main() -> None:
    batch, epochs = int(sys.argv[1]), int(sys.argv[4])
    layout = torch.channels_last if sys.argv[2] == "channels_last" else torch.contiguous_format
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rows = torch.utils.data.TensorDataset(torch.randn(4096, 3, 16, 16), torch.randint(10, (4096,)))
    model = nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(512, 128), nn.ReLU(), nn.Linear(128, 10)),
    ).to(memory_format=layout)
    optimiser = torch.optim.Adam(model.parameters(), fused=sys.argv[3] == "fused")
    for epoch in range(epochs):
        for images, labels in torch.utils.data.DataLoader(rows, batch_size=batch, shuffle=True):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images.contiguous(memory_format=layout)), labels)
            loss.backward()
            optimiser.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
