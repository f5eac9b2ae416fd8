"""The same points on Spike and on gem5: `teesim reproduce crosscheck`.

It imports no other check's folder.
"""

from teesim.analysis.validation.check import Check
from teesim.analysis.validation.crosscheck.page import render
from teesim.analysis.validation.crosscheck.parts import Part

SUBJECT = Check("crosscheck", Part, "crosscheck.md", render)
