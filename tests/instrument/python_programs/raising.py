import warnings
warnings.warn("on import", stacklevel=2)
for index in range(3):
    repr(1 / index)
