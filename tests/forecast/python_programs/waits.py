#!/usr/bin/python3
"""Jobs of timed waits, one for each shape. Each prints its true seconds first, and with `truth` only that.

    waits.py SHAPE [SCALE [truth]]
"""
import concurrent.futures
import itertools
import multiprocessing
import sys
import time

from tqdm import tqdm

due = 0.0


def spend(seconds):
    """It makes up for oversleeping, so that its times hold on a busy machine."""
    global due
    now = time.monotonic()
    due = (due if now - due < 0.02 else now) + seconds
    time.sleep(max(due - now, 0))


def truth(seconds):
    print(seconds, flush=True)
    if sys.argv[3:]:
        sys.exit()


class Loader:
    """Its items are dear, and cannot be passed over."""

    def __init__(self, length, wait=0.002):
        self.length, self.wait = length, wait

    def __len__(self):
        return self.length

    def __iter__(self):
        for index in itertools.takewhile(lambda index: index < self.length, itertools.count()):
            time.sleep(0) if index < 0 else spend(self.wait)
            yield index


def steady(n):
    truth(n * 0.02)
    for step in range(n):
        spend(0.02)


def validate(loader):
    for batch in loader:  # validation
        spend(0.008)


def epochs(n):
    count = n // 30000
    truth(3 + count * (25000 * 0.02 + 25000 // 1000 * 0.5 + 8000 * 0.01 + 0.7))
    losses = []
    for epoch in range(count):
        if epoch == 0:
            spend(3)
        for index, batch in enumerate(tqdm(Loader(25000))):
            spend(0.018)
            losses.append(1 / (index + 1))
            if (index + 1) % 1000 == 0:
                spend(0.5)
        validate(Loader(8000))
        spend(0.7)


def endless(n):
    truth(n * 0.02 + n // 2000 * 200 * 0.05)
    iteration = 1
    while True:
        spend(0.02)
        if iteration % 2000 == 0:
            for _ in range(200):  # evaluation
                spend(0.05)
        iteration += 1
        if iteration > n:
            break


class Trainer:
    def __init__(self, steps):
        self.state = {"step": 0}
        self.steps, self.every = steps, 500

    def after_step(self):
        self.state["step"] += 1
        if not self.state["step"] % self.every:
            spend(2)

    def fit(self):
        while self.state["step"] < self.steps:
            spend(0.02)
            self.after_step()


def trainer(n):
    truth(n * 0.02 + n // 500 * 2)
    Trainer(n).fit()


def batches(count, size):
    for start in range(0, count, size):
        yield start


def generated(n):
    truth(n * 0.02)
    for index, start in enumerate(batches(32 * n, 32)):
        spend(0.02)


def zipped(n):
    truth(n * 0.02)
    for index, (left, right) in zip(itertools.count(), zip(tqdm(range(n)), Loader(2 * n, 0))):
        spend(0.04 * left / n)


def collected(n):
    """The second loop is as long as the first has made it."""
    truth(n * 0.005 + n / 2 * 0.03)
    kept = []
    for index in range(n):
        spend(0.005)
        if index % 2:
            kept.append(index)
    for index in kept:
        spend(0.03)


def tabled(n):
    truth(n * 0.02)
    table = {}
    for index in range(n):
        spend(0.005)
        table[index] = 1
    for index in table:
        spend(0.015)


def resumed(n):
    truth(n * 0.02)
    for step in range(3 * n):
        if step < 2 * n:
            continue
        spend(0.02)


def converging(n):
    truth(n * 0.02)
    residual = 1.0
    for step in range(3 * n):
        spend(0.02)
        residual *= 1 - 20 / n
        if residual < 2.061e-9:
            break


def accumulating(n, interval=500):
    """Its evaluations fall in some epochs, and not in the first."""
    truth(n * 0.02 + n // 8 // interval * 200 * 0.2)
    update = 0
    for epoch in range(n // 3000):
        for index in range(3000):
            spend(0.02)
            if (index + 1) % 8 == 0:
                update += 1
                if update % interval == 0:
                    for _ in range(200):
                        spend(0.2)


def warmed(n):
    """The first turns of its periodic work do nothing."""
    truth(n * 0.02 + n * 3 // 4 // 200 * 2)
    for step in range(1, n + 1):
        spend(0.02)
        if step % 200 == 0 and step > n // 4:
            spend(2)


def late_epochs(n):
    truth(n * 0.02 + (n // 3000 - 3) * 5 * 4)
    for epoch in range(n // 3000):
        for index in range(3000):
            spend(0.02)
            if epoch >= 3 and index % 600 == 150:
                spend(4)


def late_list(n):
    work_list(n, first=n // 40, start=n // 10)


def work_list(n, first=0, start=1000):
    truth(n * 0.02)
    pages = list(range(start))
    for page in pages:
        spend(0.02)
        if page >= first and len(pages) < n:
            pages.append(page)


def capped(n):
    truth(n * 0.02)
    update = 0
    for epoch in range(n // 1000):
        for index in range(4000):
            spend(0.02)
            if (index + 1) % 8 == 0:
                update += 1
            if update >= n // 8:
                break
        if update >= n // 8:
            break


class Slow:
    def __add__(self, index):
        spend(0.02)


def tight(n):
    """Nothing in its source shows that it does any work."""
    truth(n * 0.02)
    slow = Slow()
    for index in range(n):
        slow + index


def sliced(n):
    truth(n * 0.02)
    for index, item in enumerate(itertools.islice(iter(int, 1), n)):
        spend(0.02)


def by_clock(n):
    truth(n * 0.02 * 1.5)
    last = time.time()
    for step in range(n):
        spend(0.02)
        if time.time() - last > 600:
            spend(300)
            last = time.time()


def by_list(n):
    truth(n * 0.02 + 2 * 600)
    for step in range(n):
        spend(0.02)
        if step in (n // 7, n // 3):
            spend(600)


def since_save(n):
    truth(n * 0.02 + n // 1000 * 20)
    since = 0
    for step in range(n):
        spend(0.02)
        since += 1
        if since == 1000:
            spend(20)
            since = 0


def unlike(n):
    truth(n * 0.02)
    for share in (0.001, 0.009, 0.09, 0.2, 0.3, 0.4):
        for step in range(int(share * n)):
            spend(0.02)


def pooled(n):
    truth(n * 0.02)
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        for _ in tqdm(pool.map(time.sleep, [0.04] * n), total=n):
            pass


def ranks(n):
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    truth(n * 0.02 + n // 400)
    for step in range(n):
        spend(0.02)
        assert world.allreduce(step, MPI.MAX) == step
        if step % 400 == 399 and world.rank == 0:
            spend(1)


def child(n):
    for step in range(n):
        spend(0.02)


def spawned(n):
    truth(n * 0.02)
    process = multiprocessing.get_context("spawn").Process(target=child, args=(n,))
    process.start()
    process.join()


if __name__ == "__main__":
    globals()[sys.argv[1]](int(6000 * float(sys.argv[2] if sys.argv[2:] else 1)))
