"""The process for large work. executors.py sends it one call at a time, and it ends with its input."""

import gc
import os
import pickle
import sys
import traceback

os.nice(10)
# A render makes many objects that all live until its end.
gc.disable()
while True:
    try:
        work, arguments = pickle.load(sys.stdin.buffer)
    except EOFError:
        break
    try:
        answer = pickle.dumps((work(*arguments), None))
    except Exception as error:
        # A traceback is not pickled.
        error.add_note(traceback.format_exc())
        answer = pickle.dumps((None, error))
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()
    gc.collect()
