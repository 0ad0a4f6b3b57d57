import multiprocessing
import sys
import time


class Loader:
    def __len__(self):
        return 10

    def __iter__(self):
        return map(lambda index: time.sleep(0.02), range(10))


def save_checkpoint():
    time.sleep(0.2)


def decode(count):
    for index in range(count):
        repr(index)


def digits(number):
    count = 0
    for digit in str(number):
        count += 1
    return count


def main():
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        pool.map(decode, range(50))
    for epoch in range(2):
        for batch in Loader():
            time.sleep(0.04)
        save_checkpoint()
    cells = 0
    for row in range(5000):
        for column in range(row % 7):
            cells += len(repr(column))
    for index in range(3, 3000003, 3):
        cells += index
    assert cells == 14995 + 3 * 1000000 * 1000001 // 2 and index == 3000000
    for number in range(200000):
        assert digits(number) == len(str(number))


if __name__ == "__main__":
    main()
