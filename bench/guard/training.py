"""Trains a little, and saves as users do: with safetensors and HDF5."""

import os

import h5py
import torch
from safetensors.torch import load_file, save_file


def main() -> None:
    torch.manual_seed(0)
    torch.multiprocessing.set_sharing_strategy("file_system")
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
    model = torch.nn.Linear(64, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    rows = torch.utils.data.TensorDataset(torch.randn(640, 64), torch.randn(640, 1))
    for inputs, targets in torch.utils.data.DataLoader(rows, batch_size=32, num_workers=2):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
    if os.environ.get("RANK", "0") == "0":
        save_file(model.state_dict(), "model.safetensors")
        with h5py.File("results.h5", "w") as results:
            results["bias"] = load_file("model.safetensors")["bias"].numpy()
        with h5py.File("results.h5") as results:
            print(results["bias"][0])
    if "RANK" in os.environ:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
