"""Trains a logistic regression in plain Python, and prints its progress: training_loop.py EPOCHS"""

import math
import random
import sys

COLUMNS = 100
BATCHES = 200
BATCH_ROWS = 64


def main() -> None:
    epochs = int(sys.argv[1])
    chance = random.Random(1)
    rows = [[chance.gauss(0, 1) for _ in range(COLUMNS)] for _ in range(1000)]
    weights = [0.0] * COLUMNS
    for step in range(1, epochs * BATCHES + 1):
        loss = 0.0
        for row in chance.sample(rows, BATCH_ROWS):
            score = sum(weight * value for weight, value in zip(weights, row, strict=True))
            error = 1 / (1 + math.exp(-score)) - (row[0] + row[1] > 0)
            weights = [weight - 1e-3 * error * value for weight, value in zip(weights, row, strict=True)]
            loss += error**2 / BATCH_ROWS
        if step % 20 == 0:
            print(f"epoch {(step - 1) // BATCHES + 1} step {step} loss {loss:.4f}")


if __name__ == "__main__":
    main()
