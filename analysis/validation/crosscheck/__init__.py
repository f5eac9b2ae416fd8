"""The same points on Spike and on gem5: `teesim reproduce crosscheck`.

It imports no other check's folder.
"""

from teesim.analysis.claims.subject import Subject
from teesim.analysis.validation.crosscheck.page import render
from teesim.analysis.validation.crosscheck.parts import Part

SUBJECT = Subject("crosscheck", Part, {"crosscheck.md": render})
