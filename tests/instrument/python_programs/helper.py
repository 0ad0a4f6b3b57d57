def total(count):
    result = 0
    for index in range(count):
        result += len(repr(index))
    return result
