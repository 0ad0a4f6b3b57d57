"""Loops of pure Python that do as little as a loop can: tight.py flat|nested|calls"""

import sys


def flat() -> int:
    total = 0
    for index in range(100_000_000):
        total += index * index
    return total


def nested() -> int:
    total = 0
    for row in range(10_000_000):
        for column in range(8):
            total += row * column
    return total


def digits(number: int) -> int:
    count = 0
    for digit in str(number):
        if digit == "0":
            break
        count += 1
    return count


def calls() -> int:
    total = 0
    for number in range(15_000_000):
        total += digits(number)
    return total


print({"flat": flat, "nested": nested, "calls": calls}[sys.argv[1]]())
