"""Choose, from a pool of few-shot tasks, the ten to train on for a new one."""

import numpy as np
from numpy.typing import NDArray

from varmix import LDCC

# Three domains of 40 classes each. An item is its class's centre plus noise, in 8 features.
random = np.random.default_rng(0)
centres = 3 * random.normal(size=(3, 1, 8)) + random.normal(size=(3, 40, 8))


def draw_task(domain: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """A 5-way 5-shot task as few-shot loaders yield it: features, and labels from 0 to 4."""
    classes, labels = random.choice(40, 5, replace=False), np.repeat(np.arange(5), 5)
    return centres[domain, classes[labels]] + 0.5 * random.normal(size=(25, 8)), labels


domains = random.integers(3, size=200)
pool = [draw_task(domain) for domain in domains]
new_task = draw_task(1)

model = LDCC(n_image_themes=6, n_task_themes=3, random_state=0).fit(pool)
chosen = model.select([new_task], pool, count=10)
print("Train on tasks", chosen)
print(f"{np.sum(domains[chosen] == 1)} of 10 come from the new task's domain")
