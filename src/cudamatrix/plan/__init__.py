"""From a matrix to images, and what each is predicted to run on. It works offline and needs no lock."""

from cudamatrix.plan.image import Image
from cudamatrix.plan.planner import Plan, make_plan, parse_filter

__all__ = ["Image", "Plan", "make_plan", "parse_filter"]
