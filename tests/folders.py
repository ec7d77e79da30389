"""Folders to publish."""

import random


def folder_with(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def large_site(megabytes, seed=1):
    """Half of it is pages of 50 kB, which compress as prose does, and half is pictures of 500 kB."""
    dice = random.Random(seed)
    words = [dice.randbytes(dice.randint(1, 4)).hex() for _ in range(3000)]
    pages = {
        f"docs/{number % 20}/page-{number}.html": " ".join(dice.choices(words, k=8300))
        for number in range(10 * megabytes)
    }
    pictures = {f"pictures/{number}.jpg": dice.randbytes(500_000) for number in range(megabytes)}
    return {"index.html": "home", **pages, **pictures}
