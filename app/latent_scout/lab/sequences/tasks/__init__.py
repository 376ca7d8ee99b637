"""Small problems that can each be solved in several ways. A new task is one file and one line."""

from latent_scout.lab.sequences.tasks.grid import GRID
from latent_scout.lab.sequences.tasks.sorting import SORTING
from latent_scout.lab.sequences.tasks.summing import SUMMING

BY_NAME = {task.name: task for task in (SUMMING, SORTING, GRID)}
