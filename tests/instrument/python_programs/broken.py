for index in range(3):
    print(index
